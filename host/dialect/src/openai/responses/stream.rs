//! The answer as events.

use serde_json::value::RawValue;
use tolmach_core::{Body, Error, Event, Result};

use super::output::{Output, item_id, output_text, seal_item, summary_text};
use crate::{
    Dialect,
    openai::call_arguments,
    reply::{Turn, Wire},
    write::{self, Entries, NONE, Record, record},
};

pub struct Stream {
    output: Output,
    events: Events,
    /// The item of each of the provider's blocks that the client sees.
    items: Vec<Option<Item>>,
    sent: usize,
}

/// Numbers the events.
struct Events(u64);

struct Item {
    id: String,
    index: usize,
    deltas: Deltas,
}

#[derive(Clone, Copy, PartialEq)]
enum Deltas {
    Text,
    /// Reasoning that has had no text yet, so it has no summary.
    NewSummary,
    Summary,
    Arguments,
    /// The item is sent only when it is complete.
    None,
}

impl Events {
    fn write(&mut self, name: &str, fields: Record<impl Entries>, out: &mut Vec<u8>) {
        write::event(out, name, record! { "sequence_number": self.0, ..fields });
        self.0 += 1;
    }

    /// Writes an event about an item's content.
    fn within(&mut self, item: &Item, name: &str, fields: Record<impl Entries>, out: &mut Vec<u8>) {
        let place = record! {
            "item_id": &item.id,
            "output_index": item.index,
            "content_index"?: (item.deltas == Deltas::Text).then_some(0),
            "summary_index"?: (item.deltas == Deltas::Summary).then_some(0),
        };
        self.write(name, record! { ..place, ..fields }, out);
    }
}

impl Stream {
    pub fn new(output: Output) -> Self {
        Self { output, events: Events(0), items: Vec::new(), sent: 0 }
    }

    fn add(&mut self, item: &RawValue, out: &mut Vec<u8>) -> usize {
        self.events.write("response.output_item.added", record! { "output_index": self.sent, "item": item }, out);
        self.sent += 1;
        self.sent - 1
    }

    fn complete(&mut self, index: usize, item: &RawValue, out: &mut Vec<u8>) {
        self.events.write("response.output_item.done", record! { "output_index": index, "item": item }, out);
    }
}

impl Wire for Stream {
    fn open(&mut self, turn: &Turn, out: &mut Vec<u8>) {
        let response = record! { ..self.output.head(turn, "in_progress"), "output": NONE };
        for name in ["response.created", "response.in_progress"] {
            self.events.write(name, record! { "response": &response }, out);
        }
    }

    fn start(&mut self, turn: &Turn, index: usize, _: &[Event], out: &mut Vec<u8>) {
        let Some(item) = self.output.item(turn, index, false) else { return self.items.push(None) };
        let part = &turn.parts()[index];
        let deltas = match &part.body {
            Body::Text(_) => Deltas::Text,
            Body::Reasoning(_) => Deltas::NewSummary,
            Body::ToolCall(call) if !self.output.aliases.get(&call.name).is_some_and(|alias| alias.free_form) => {
                Deltas::Arguments
            }
            _ => Deltas::None,
        };
        let item = Item { id: item_id(turn, index), index: self.add(&item, out), deltas };
        if deltas == Deltas::Text {
            self.events.within(&item, "response.content_part.added", record! { "part": output_text(part, "") }, out);
        }
        self.items.push(Some(item));
    }

    fn text(&mut self, index: usize, text: &str, out: &mut Vec<u8>) {
        let Some(Some(item)) = self.items.get_mut(index) else { return };
        if item.deltas == Deltas::NewSummary {
            item.deltas = Deltas::Summary;
            let part = record! { "part": summary_text("") };
            self.events.within(item, "response.reasoning_summary_part.added", part, out);
        }
        let name = match item.deltas {
            Deltas::Text => "response.output_text.delta",
            Deltas::NewSummary | Deltas::Summary => "response.reasoning_summary_text.delta",
            Deltas::Arguments => "response.function_call_arguments.delta",
            Deltas::None => return,
        };
        let logprobs = (item.deltas == Deltas::Text).then_some(NONE);
        self.events.within(item, name, record! { "delta": text, "logprobs"?: logprobs }, out);
    }

    fn end(&mut self, turn: &mut Turn, index: usize, out: &mut Vec<u8>) {
        let Some(part) = turn.parts().get(index) else { return };
        let Some(item) = self.items.get_mut(index).and_then(Option::take) else { return };
        let events = &mut self.events;
        match (&part.body, item.deltas) {
            (Body::Text(text), _) => {
                events.within(&item, "response.output_text.done", record! { "text": text, "logprobs": NONE }, out);
                events.within(&item, "response.content_part.done", record! { "part": output_text(part, text) }, out);
            }
            (Body::Reasoning(text), Deltas::Summary) => {
                events.within(&item, "response.reasoning_summary_text.done", record! { "text": text }, out);
                let part = record! { "part": summary_text(text) };
                events.within(&item, "response.reasoning_summary_part.done", part, out);
            }
            (Body::ToolCall(call), Deltas::Arguments) => {
                let arguments = call_arguments(&call.arguments);
                if call.arguments.is_empty() {
                    events.within(&item, "response.function_call_arguments.delta", record! { "delta": arguments }, out);
                }
                events.within(&item, "response.function_call_arguments.done", record! { "arguments": arguments }, out);
            }
            _ => {}
        }
        if let Some(complete) = self.output.item(turn, index, true) {
            self.complete(item.index, &complete, out);
        }
        if let Some(seal) = seal_item(turn, index) {
            let index = self.add(&seal, out);
            self.complete(index, &seal, out);
        }
    }

    fn done(&mut self, turn: &mut Turn, out: &mut Vec<u8>) -> Result<()> {
        let (status, response) = self.output.finished(turn);
        self.events.write(&format!("response.{status}"), record! { "response": response }, out);
        Ok(())
    }

    /// The SDKs raise on a nested `error`, their types have it flat, and Codex reads `response.failed`.
    fn fail(&mut self, turn: &Turn, error: &Error, out: &mut Vec<u8>) -> Result<()> {
        let failure = Dialect::OpenAi.failure(error);
        let flat = record! { "code": failure.code, "message": &failure.message, "param": () };
        self.events.write("error", record! { ..flat, "error": failure.for_openai() }, out);
        let response = record! { ..self.output.head(turn, "failed"), "output": NONE, "error": failure.for_openai() };
        self.events.write("response.failed", record! { "response": response }, out);
        Ok(())
    }
}
