//! The response object and its items.

use std::slice;

use serde::Serialize;
use serde_json::value::RawValue;
use tolmach_core::{Body, FinishReason, Json, MediaSource, Part, Usage};

use super::{
    WIRE,
    tools::{self, Alias, Aliases},
};
use crate::{
    openai::{call_arguments, token_counts, url_citations},
    reply::Turn,
    seal,
    write::{self, Base64, Entries, NONE, Record, raw, record},
};

/// The kind of a part that is one of this dialect's items already, such as a tool that the vendor ran.
const ITEM: &str = "openai-responses/item";

/// What a response repeats from its request, and the client's names for its tools.
pub struct Output {
    pub tools: Option<Json>,
    pub tool_choice: Option<Json>,
    pub metadata: Option<Json>,
    pub parallel_tool_calls: bool,
    pub aliases: Aliases,
}

impl Output {
    /// The response, less its output.
    pub fn head<'a>(&'a self, turn: &'a Turn, status: &'static str) -> Record<impl Entries> {
        record! {
            "id": turn.stamp.id("resp_"),
            "object": "response",
            "created_at": turn.stamp.unix_seconds,
            "status": status,
            "model": turn.model(),
            "store": false,
            "tools": self.tools.as_ref().map_or_else(|| raw(&NONE), raw),
            "tool_choice": self.tool_choice.as_ref().map_or_else(|| raw(&"auto"), raw),
            "parallel_tool_calls": self.parallel_tool_calls,
            "metadata": &self.metadata,
            "usage"?: usage(&turn.answer.usage).filter(|_| status != "in_progress"),
            "warnings"?: turn.warnings(),
        }
    }

    /// The status of a complete answer, and its response.
    pub fn finished<'a>(&'a self, turn: &'a mut Turn) -> (&'static str, impl Serialize) {
        turn.leave_out(is_shown);
        let turn = &*turn;
        let finish = &turn.answer.finish;
        let reason = match finish.reason {
            FinishReason::Stop | FinishReason::ToolCalls => None,
            FinishReason::Length => Some("max_output_tokens"),
            FinishReason::ContentFilter => Some("content_filter"),
            _ => Some(finish.vendor.as_deref().unwrap_or("other")),
        };
        let status = if reason.is_some() { "incomplete" } else { "completed" };
        let items = (0..turn.parts().len()).flat_map(|index| [self.item(turn, index, true), seal_item(turn, index)]);
        let response = record! {
            ..self.head(turn, status),
            "output": items.flatten().collect::<Vec<_>>(),
            "error": (),
            "incomplete_details": reason.map(|reason| record! { "reason": reason }),
        };
        (status, response)
    }

    /// A part as an item: at its start, or `complete`.
    pub fn item(&self, turn: &Turn, index: usize, complete: bool) -> Option<Box<RawValue>> {
        let part = turn.parts().get(index).filter(|part| is_shown(part))?;
        let status = if complete { "completed" } else { "in_progress" };
        let vendor = turn.vendor_fields(&part.extra);
        let head = |kind| record! { "type": kind, "id": item_id(turn, index), "status": status, ..Record(&vendor) };
        Some(match &part.body {
            Body::Text(text) => {
                let content = Vec::from_iter(complete.then(|| output_text(part, text)));
                raw(&record! { ..head("message"), "role": "assistant", "content": content })
            }
            Body::Reasoning(text) => {
                let summary = Vec::from_iter((!text.is_empty()).then(|| summary_text(text)));
                raw(&record! { ..head("reasoning"), "summary": summary, "encrypted_content"?: seal::of_part(part) })
            }
            Body::ToolCall(call) => {
                let alias = self.aliases.get(&call.name);
                let names = record! {
                    "call_id": &call.id,
                    "name": alias.map_or(&call.name, |alias| &alias.name),
                    "namespace"?: alias.and_then(|alias| alias.namespace.as_ref()),
                };
                if let Some(Alias { free_form: true, .. }) = alias {
                    raw(&record! { ..head("custom_tool_call"), ..names, "input": tools::unwrap(&call.arguments) })
                } else {
                    let arguments = if complete { call_arguments(&call.arguments) } else { "" };
                    raw(&record! { ..head("function_call"), ..names, "arguments": arguments })
                }
            }
            Body::Media(media) => {
                let MediaSource::Bytes(bytes) = &media.source else { return None };
                raw(&record! { ..head("image_generation_call"), "result": complete.then_some(Base64(bytes)) })
            }
            Body::Custom(custom) => raw(&custom.data),
            _ => return None,
        })
    }
}

/// Carries the replay of a text or a call, which have no field for one.
pub fn seal_item(turn: &Turn, index: usize) -> Option<Box<RawValue>> {
    let seal = seal::beside(turn.parts().get(index)?)?;
    let id = format!("{}{index:04x}", turn.stamp.id("rs_"));
    Some(raw(&record! { "type": "reasoning", "id": id, "summary": NONE, "encrypted_content": seal }))
}

pub fn item_id(turn: &Turn, index: usize) -> String {
    let prefix = match turn.parts().get(index).map(|part| &part.body) {
        Some(Body::Reasoning(_)) => "rs_",
        Some(Body::ToolCall(_)) => "fc_",
        Some(Body::Media(_)) => "ig_",
        _ => "msg_",
    };
    format!("{}{index:04x}", turn.stamp.id(prefix))
}

pub fn output_text<'a>(part: &'a Part, text: &'a str) -> impl Serialize {
    let own = write::any(part.citations.iter().filter_map(|citation| citation.extra.get(WIRE)).map(raw).collect());
    let annotations: Vec<_> = own.unwrap_or_else(|| {
        let citations = url_citations(slice::from_ref(part)).into_iter();
        citations.map(|citation| raw(&record! { "type": "url_citation", ..citation })).collect()
    });
    record! { "type": "output_text", "text": text, "annotations": annotations, "logprobs": NONE }
}

pub fn summary_text(text: &str) -> impl Serialize {
    record! { "type": "summary_text", "text": text }
}

fn is_shown(part: &Part) -> bool {
    match &part.body {
        Body::Text(_) | Body::Reasoning(_) | Body::ToolCall(_) => true,
        Body::Media(media) => media.media_type.starts_with("image/") && matches!(media.source, MediaSource::Bytes(_)),
        Body::Custom(custom) => custom.kind == ITEM,
        _ => false,
    }
}

/// The dialect requires the details, so an unknown one reads 0.
fn usage(usage: &Usage) -> Option<impl Serialize> {
    let read = usage.cache_read_tokens.unwrap_or(0);
    let written = usage.cache_write_tokens.unwrap_or(0);
    Some(record! {
        ..token_counts(usage)?,
        "input_tokens_details": record! { "cached_tokens": read, "cache_write_tokens": written },
        "output_tokens_details": record! { "reasoning_tokens": usage.reasoning_tokens.unwrap_or(0) },
    })
}
