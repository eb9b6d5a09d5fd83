//! The answer as events.

use serde_json::value::RawValue;
use tolmach_core::{Body, Error, Event, Logprob, Part, Result};

use super::{
    Output, compaction_item,
    item::{Item, output_text, seal_item, summary_text},
};
use crate::{
    Dialect, logprobs,
    openai::{call_arguments, responses::tools::Form},
    reply::{Turn, Wire},
    write::{self, Entries, NONE, Record, record},
};

pub struct Stream {
    output: Output,
    events: Events,
    /// For each of the provider's blocks, its item while the client sees that grow.
    open: Vec<Option<OpenItem>>,
    /// The items in the client's order, each as it was last sent.
    sent: Vec<Box<RawValue>>,
}

/// Numbers the events.
struct Events(u64);

struct OpenItem {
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
    /// The content is sent only when it is complete.
    None,
}

impl Events {
    fn write(&mut self, name: &str, fields: Record<impl Entries>, out: &mut Vec<u8>) {
        write::event(out, name, record! { "sequence_number": self.0, ..fields });
        self.0 = self.0.saturating_add(1);
    }

    /// Writes an event about an item's content.
    fn within(&mut self, item: &OpenItem, name: &str, fields: Record<impl Entries>, out: &mut Vec<u8>) {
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
        Self { output, events: Events(0), open: Vec::new(), sent: Vec::new() }
    }

    fn add(&mut self, item: Box<RawValue>, out: &mut Vec<u8>) -> usize {
        let index = self.sent.len();
        self.events.write("response.output_item.added", record! { "output_index": index, "item": &item }, out);
        self.sent.push(item);
        index
    }

    fn complete(&mut self, index: usize, item: Item, out: &mut Vec<u8>) {
        self.output.keep(&item);
        self.events.write("response.output_item.done", record! { "output_index": index, "item": &item.json }, out);
        self.sent[index] = item.json;
    }

    fn add_complete(&mut self, item: Item, out: &mut Vec<u8>) {
        let index = self.add(item.json.clone(), out);
        self.complete(index, item, out);
    }

    fn open_item(&mut self, turn: &Turn, index: usize, out: &mut Vec<u8>) -> Option<OpenItem> {
        let part = turn.parts().get(index).filter(|_| !self.output.compacts)?;
        let deltas = match &part.body {
            Body::Text(_) => Deltas::Text,
            Body::Reasoning(_) => Deltas::NewSummary,
            Body::ToolCall(call) => match self.output.form(call) {
                Form::Function => Deltas::Arguments,
                Form::Text => Deltas::None,
                // Clients read these calls' arguments from the first event.
                _ => return None,
            },
            _ => Deltas::None,
        };
        let Item { id, json } = self.output.item(turn, index, false)?;
        let item = OpenItem { id, index: self.add(json, out), deltas };
        if deltas == Deltas::Text {
            self.events.within(
                &item,
                "response.content_part.added",
                record! { "part": output_text(part, "", &[]) },
                out,
            );
        }
        Some(item)
    }

    fn end_content(&mut self, item: &OpenItem, part: &Part, tokens: &[Logprob], out: &mut Vec<u8>) {
        let events = &mut self.events;
        match (&part.body, item.deltas) {
            (Body::Text(text), _) => {
                let logprobs = logprobs::for_responses(tokens);
                events.within(item, "response.output_text.done", record! { "text": text, "logprobs": logprobs }, out);
                events.within(
                    item,
                    "response.content_part.done",
                    record! { "part": output_text(part, text, tokens) },
                    out,
                );
            }
            (Body::Reasoning(text), Deltas::Summary) => {
                events.within(item, "response.reasoning_summary_text.done", record! { "text": text }, out);
                let part = record! { "part": summary_text(text) };
                events.within(item, "response.reasoning_summary_part.done", part, out);
            }
            (Body::ToolCall(call), Deltas::Arguments) => {
                let arguments = call_arguments(&call.arguments);
                if call.arguments.is_empty() {
                    events.within(item, "response.function_call_arguments.delta", record! { "delta": arguments }, out);
                }
                events.within(item, "response.function_call_arguments.done", record! { "arguments": arguments }, out);
            }
            (Body::ToolCall(call), _) => {
                let input = Form::Text.write_arguments(call_arguments(&call.arguments));
                events.within(item, "response.custom_tool_call_input.delta", record! { "delta": &input }, out);
                events.within(item, "response.custom_tool_call_input.done", record! { "input": &input }, out);
            }
            _ => {}
        }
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
        let item = self.open_item(turn, index, out);
        self.open.push(item);
    }

    fn text(&mut self, index: usize, text: &str, out: &mut Vec<u8>) {
        self.text_with_logprobs(index, text, &[], out);
    }

    fn text_with_logprobs(&mut self, index: usize, text: &str, tokens: &[Logprob], out: &mut Vec<u8>) {
        let Some(Some(item)) = self.open.get_mut(index) else { return };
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
        let logprobs = (item.deltas == Deltas::Text).then(|| logprobs::for_responses(tokens));
        self.events.within(item, name, record! { "delta": text, "logprobs"?: logprobs }, out);
    }

    fn end(&mut self, turn: &mut Turn, index: usize, out: &mut Vec<u8>) {
        if self.output.compacts {
            return;
        }
        let Some(complete) = self.output.item(turn, index, true) else { return };
        match self.open.get_mut(index).and_then(Option::take) {
            Some(item) => {
                self.end_content(&item, &turn.parts()[index], turn.logprobs_of(index), out);
                self.complete(item.index, complete, out);
            }
            None => self.add_complete(complete, out),
        }
        if let Some(seal) = seal_item(turn, index) {
            self.add_complete(seal, out);
        }
    }

    fn done(&mut self, turn: &mut Turn, out: &mut Vec<u8>) -> Result<()> {
        if self.output.compacts {
            self.add_complete(compaction_item(turn)?, out);
        }
        let (status, response) = self.output.finished(turn, &self.sent);
        self.events.write(&format!("response.{status}"), record! { "response": response }, out);
        Ok(())
    }

    fn fail(&mut self, turn: &Turn, error: &Error, out: &mut Vec<u8>) -> Result<()> {
        // The client may go on from what it has seen.
        let unfinished = self.open.iter().enumerate().filter(|(_, item)| item.is_some());
        unfinished
            .filter_map(|(index, _)| self.output.item(turn, index, true))
            .for_each(|item| self.output.keep(&item));
        write_failure(self.output.head(turn, "failed"), self.events.0, error, out);
        Ok(())
    }
}

/// Ends a stream in failure, from the event of this number on. `head` is the response, less its output.
///
/// The SDKs raise on a nested `error`, their types have it flat, and Codex reads `response.failed`.
pub fn write_failure(head: Record<impl Entries>, number: u64, error: &Error, out: &mut Vec<u8>) {
    let mut events = Events(number);
    let failure = Dialect::OpenAi.failure(error);
    let flat = record! { "code": failure.openai_code(), "message": &failure.message, "param": () };
    events.write("error", record! { ..flat, "error": failure.for_openai() }, out);
    let response = record! { ..head, "output": NONE, "error": failure.for_openai() };
    events.write("response.failed", record! { "response": response }, out);
}
