//! From the vendor's answer, whole or streamed, to events.

mod blocks;
pub mod wire;

use tolmach_sdk::*;

use self::{blocks::Blocks, wire::Counts};
use crate::Anthropic;

pub struct Reply {
    blocks: Blocks,
    /// The parts of the input, which the vendor counts apart and may update one by one.
    input: Counts,
    stop_reason: Option<String>,
    stop_sequence: Option<String>,
    /// Why the model refused, and the container that ran its code.
    details: Extra,
}

impl Decoder for Reply {
    fn frame(&mut self, frame: Frame, out: &mut Events) -> Result<()> {
        // Some gateways leave the events unnamed.
        let typed: wire::Typed;
        let mut name = frame.name;
        if matches!(name, "" | "message") && frame.data != "[DONE]" {
            typed = frame.json()?;
            name = &typed.kind;
        }
        match name {
            "content_block_delta" => self.blocks.delta(frame, out),
            "content_block_start" => {
                let start: wire::BlockStart = frame.json()?;
                self.blocks.start(start.index, start.content_block, out)
            }
            "content_block_stop" => match frame.json()? {
                wire::BlockStop { index, incomplete: Some(true) } => self.blocks.abandon(index, out),
                wire::BlockStop { index, .. } => self.blocks.stop(index, out),
            },
            "message_start" => self.message(frame.json::<wire::MessageStart>()?.message, out),
            "message_delta" => {
                let event: wire::MessageDelta = frame.json()?;
                self.update(wire::Message { usage: event.usage.or(event.delta.usage), ..event.delta }, out);
                Ok(())
            }
            "message_stop" => self.finish(out),
            "error" => Err(VendorError::parse(frame.data).into()),
            "" => VendorError::check(frame.data),
            _ => Ok(()),
        }
    }

    fn whole(&mut self, body: &str, out: &mut Events) -> Result<()> {
        let message: wire::Message = json::parse(body)?;
        if message.content.is_none() && message.stop_reason.is_none() {
            return Err(VendorError::or_bad_response(body, "the vendor's answer is not a message"));
        }
        self.message(message, out)?;
        self.finish(out)
    }
}

impl Reply {
    pub fn new(provider_type: String, echo: Option<String>) -> Self {
        let blocks = Blocks::new(provider_type, echo);
        Self { blocks, input: Counts::default(), stop_reason: None, stop_sequence: None, details: Extra::new() }
    }

    /// Keeps each tool call back until it has ended, for a request that lets the vendor abandon one.
    pub fn holding_calls(mut self, holds: bool) -> Self {
        self.blocks.holds_calls = holds;
        self
    }

    /// A stream can open with whole blocks too, when code that the vendor runs calls a tool.
    fn message(&mut self, mut message: wire::Message, out: &mut Events) -> Result<()> {
        out.start(message.model.as_deref(), message.id.as_deref());
        for block in message.content.take().unwrap_or_default() {
            self.blocks.start(0, block, out)?;
            self.blocks.stop(0, out)?;
        }
        self.update(message, out);
        Ok(())
    }

    fn update(&mut self, message: wire::Message, out: &mut Events) {
        self.stop_reason = message.stop_reason.or(self.stop_reason.take());
        self.stop_sequence = message.stop_sequence.or(self.stop_sequence.take());
        for (name, value) in [("stop_details", message.stop_details), ("container", message.container)] {
            if let Some(value) = value {
                let key = format!("{}/{name}", Anthropic::KIND);
                self.details.retain(|(known, _)| *known != key);
                self.details.push((key, value.get().into()));
            }
        }
        if let Some(counts) = message.usage {
            out.usage(self.input.update(counts));
        }
    }

    fn finish(&mut self, out: &mut Events) -> Result<()> {
        self.blocks.stop_all(out)?;
        let word = self.stop_reason.as_deref();
        if let Some(word @ "schema_enforcement_failed") = word {
            // As a finish, it would let a caller run tool calls that the vendor says to throw away.
            return Err(Error::bad_response("the vendor could not hold the answer to its schema").vendor_code(word));
        }
        let finish = out.finish(word.map_or(Ok(FinishReason::Stop), openai::finish_reason)?, word);
        finish.stop_sequence = self.stop_sequence.take();
        finish.extra = std::mem::take(&mut self.details);
        out.done()
    }
}
