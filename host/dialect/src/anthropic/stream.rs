//! The answer as events.
//!
//! Clients take a delta or a stop to be about the block that started last, so only one is open at a time. Later blocks
//! gather in the turn, and are sent when the one before them has ended.

use std::mem;

use serde_json::value::RawValue;
use tolmach_core::{Body, Error, Event, Part, Result};

use super::reply::{citation, is_shown, message, opening, seal_block, stop, usage};
use crate::{
    Dialect,
    reply::{Turn, Wire},
    seal,
    write::{self, NONE, raw, record},
};

#[derive(Default)]
pub struct Stream {
    /// The name to give the model, if not its own.
    model: Option<String>,
    /// For each of the provider's blocks, whether nothing more of it will be shown.
    is_complete: Vec<bool>,
    /// The provider's block that is being sent. All before it have been.
    current: usize,
    state: State,
    /// How many blocks the client has seen stop, which is the index of the open one.
    stopped: usize,
}

#[derive(Default)]
enum State {
    #[default]
    Closed,
    /// A text with no words yet. Anthropic refuses an empty text when it comes back, so none is started.
    EmptyText,
    /// With all of a delta but its text.
    Open(String),
}

impl Stream {
    pub fn new(model: Option<String>) -> Self {
        Self { model, ..Self::default() }
    }

    /// Sends all that has come, as far as the first block that is not complete.
    fn advance(&mut self, turn: &Turn, out: &mut Vec<u8>) {
        while let Some(part) = turn.parts().get(self.current) {
            if matches!(self.state, State::Closed) && is_shown(part) {
                self.begin(part, out);
            }
            if !self.is_complete[self.current] {
                return;
            }
            self.finish(part, out);
            self.current += 1;
        }
    }

    fn begin(&mut self, part: &Part, out: &mut Vec<u8>) {
        let so_far = match &part.body {
            Body::Text(text) => {
                self.state = State::EmptyText;
                text
            }
            Body::Reasoning(text) => {
                self.open_block(&opening(part), "thinking_delta", "thinking", out);
                text
            }
            body => {
                self.open_block(&opening(part), "input_json_delta", "partial_json", out);
                if let Body::ToolCall(call) = body { &call.arguments } else { "" }
            }
        };
        if !so_far.is_empty() {
            self.text(self.current, so_far, out);
        }
    }

    fn open_block(&mut self, block: &RawValue, delta: &str, field: &str, out: &mut Vec<u8>) {
        self.start_block(block, out);
        let event = "event: content_block_delta\ndata: {\"type\":\"content_block_delta\"";
        self.state = State::Open(format!(r#"{event},"index":{},"delta":{{"type":"{delta}","{field}":"#, self.stopped));
    }

    fn finish(&mut self, part: &Part, out: &mut Vec<u8>) {
        if let State::Open(_) = mem::take(&mut self.state) {
            let index = self.stopped;
            let mut delta =
                |delta| write::event(out, "content_block_delta", record! { "index": index, "delta": delta });
            for citation in part.citations.iter().filter_map(citation) {
                delta(raw(&record! { "type": "citations_delta", "citation": citation }));
            }
            if let Body::Reasoning(_) = part.body {
                delta(raw(&record! { "type": "signature_delta", "signature": seal::of_part(part) }));
            }
            self.stop_block(out);
        }
        if let Some(block) = seal_block(part) {
            self.start_block(&block, out);
            self.stop_block(out);
        }
    }

    fn start_block(&self, block: &RawValue, out: &mut Vec<u8>) {
        write::event(out, "content_block_start", record! { "index": self.stopped, "content_block": block });
    }

    fn stop_block(&mut self, out: &mut Vec<u8>) {
        write::event(out, "content_block_stop", record! { "index": self.stopped });
        self.stopped += 1;
    }
}

impl Wire for Stream {
    fn open(&mut self, turn: &Turn, out: &mut Vec<u8>) {
        let head = message(turn, self.model.as_deref());
        let message = record! { ..head, "content": NONE, "stop_reason": (), "stop_sequence": () };
        write::event(out, "message_start", record! { "message": message });
    }

    fn start(&mut self, turn: &Turn, index: usize, _: &[Event], out: &mut Vec<u8>) {
        self.is_complete.push(!is_shown(&turn.parts()[index]));
        self.advance(turn, out);
    }

    fn text(&mut self, index: usize, text: &str, out: &mut Vec<u8>) {
        if index != self.current {
            return;
        }
        if let State::EmptyText = self.state {
            self.open_block(&raw(&record! { "type": "text", "text": "" }), "text_delta", "text", out);
        }
        if let State::Open(prefix) = &self.state {
            out.extend_from_slice(prefix.as_bytes());
            write::json(out, text);
            out.extend_from_slice(b"}}\n\n");
        }
    }

    fn end(&mut self, turn: &mut Turn, index: usize, out: &mut Vec<u8>) {
        if let Some(is_complete) = self.is_complete.get_mut(index) {
            *is_complete = true;
        }
        self.advance(turn, out);
    }

    fn done(&mut self, turn: &mut Turn, out: &mut Vec<u8>) -> Result<()> {
        // A provider outside the sandbox may leave blocks open.
        self.is_complete.fill(true);
        self.advance(turn, out);
        let stop = stop(turn);
        let fields = record! { "delta": stop, "usage": usage(&turn.answer.usage), ..turn.notes() };
        write::event(out, "message_delta", fields);
        write::event(out, "message_stop", record! {});
        Ok(())
    }

    fn fail(&mut self, _: &Turn, error: &Error, out: &mut Vec<u8>) -> Result<()> {
        Dialect::Anthropic.write_error(error, out);
        Ok(())
    }

    fn ping(&self) -> Option<&'static [u8]> {
        Some(Dialect::Anthropic.ping())
    }
}
