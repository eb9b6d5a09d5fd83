//! The response object.

mod item;
mod stream;
pub mod usage;

use serde::Serialize;
use serde_json::value::RawValue;
pub use stream::{Stream, write_failure};
use tolmach_core::{FinishReason, Json, Result};

use self::item::{Item, is_shown, seal_item};
use super::{ItemStore, OWN, compaction, tools::Names};
use crate::{
    Stamp,
    reply::Turn,
    write::{self, Entries, NONE, Record, raw, record},
};

/// What a response repeats from its request, and how the client wants its items.
#[derive(Default)]
pub struct Output {
    pub tools: Option<Json>,
    pub tool_choice: Option<Json>,
    pub metadata: Option<Json>,
    pub parallel_tool_calls: bool,
    pub names: Names,
    /// Whether the answer is a summary, to be given as one `compaction` item.
    pub compacts: bool,
    pub store: Option<ItemStore>,
}

/// An id such as `msg_tolmach1_4f2a…`. OpenAI checks the prefix, and takes at most 64 characters.
pub fn own_id(prefix: &str, stamp: Stamp, number: usize) -> String {
    format!("{prefix}{}{number:04x}", stamp.id(OWN))
}

impl Output {
    /// Writes an answer that is not streamed.
    pub fn whole(&self, turn: &mut Turn, out: &mut Vec<u8>) -> Result<()> {
        let items = if self.compacts {
            vec![compaction_item(turn)?]
        } else {
            let pairs = (0..turn.parts().len()).map(|index| [self.item(turn, index, true), seal_item(turn, index)]);
            pairs.flatten().flatten().collect()
        };
        items.iter().for_each(|item| self.keep(item));
        let items: Vec<_> = items.into_iter().map(|item| item.json).collect();
        write::json(out, &self.finished(turn, &items).1);
        Ok(())
    }

    /// Keeps an item for a later `item_reference`.
    fn keep(&self, item: &Item) {
        if let Some(store) = &self.store {
            store.put(&item.id, &item.json);
        }
    }

    /// The response, less its output.
    fn head<'a>(&'a self, turn: &'a Turn, status: &'static str) -> Record<impl Entries> {
        record! {
            "id": own_id("resp_", turn.stamp, 0),
            "object": "response",
            "created_at": turn.stamp.unix_seconds,
            "status": status,
            "model": turn.model(),
            "store": false,
            "tools": self.tools.as_ref().map_or_else(|| raw(&NONE), raw),
            "tool_choice": self.tool_choice.as_ref().map_or_else(|| raw(&"auto"), raw),
            "parallel_tool_calls": self.parallel_tool_calls,
            "metadata": &self.metadata,
            "usage"?: usage::counts(&turn.answer.usage).filter(|_| matches!(status, "completed" | "incomplete")),
            ..turn.notes(),
        }
    }

    /// The status of a complete answer, and its response.
    fn finished<'a>(&'a self, turn: &'a mut Turn, items: &'a [Box<RawValue>]) -> (&'static str, impl Serialize) {
        turn.leave_out(is_shown);
        usage::warn_of_unknown(turn);
        let turn = &*turn;
        let finish = &turn.answer.finish;
        let reason = match finish.reason {
            FinishReason::Stop | FinishReason::ToolCalls => None,
            FinishReason::Length => Some("max_output_tokens"),
            FinishReason::ContentFilter => Some("content_filter"),
            _ => Some(finish.vendor.as_deref().unwrap_or("other")),
        };
        let status = if reason.is_some() { "incomplete" } else { "completed" };
        let response = record! {
            ..self.head(turn, status),
            "output": items,
            "error": (),
            "incomplete_details": reason.map(|reason| record! { "reason": reason }),
        };
        (status, response)
    }
}

fn compaction_item(turn: &Turn) -> Result<Item> {
    Ok(Item { id: compaction::item_id(turn), json: compaction::item(turn)? })
}
