//! What the host must know of a relayed answer.

use serde::Deserialize;
use tolmach_sdk::{
    json::{self, RawValue, Str},
    relay::{Status, Watcher},
    *,
};

use crate::reply::{
    Reply,
    wire::{Counts, Typed},
};

pub struct Message {
    provider_type: String,
    /// The parts of the input, which the vendor counts apart and may update one by one.
    input: Counts,
    stop_reason: Option<String>,
}

/// An event, a whole message or a part of either. Whatever has an unexpected type is passed over.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Summary<'a> {
    #[serde(deserialize_with = "json::lenient")]
    id: Option<Str<'a>>,
    #[serde(deserialize_with = "json::lenient")]
    model: Option<Str<'a>>,
    #[serde(deserialize_with = "json::lenient")]
    stop_reason: Option<String>,
    #[serde(deserialize_with = "json::lenient")]
    usage: Option<Counts>,
    content: Option<&'a RawValue>,
    #[serde(alias = "delta")]
    message: Option<Box<Summary<'a>>>,
    content_block: Option<Typed<'a>>,
}

impl Message {
    pub fn new(provider_type: String) -> Self {
        Self { provider_type, input: Counts::default(), stop_reason: None }
    }

    fn note(&mut self, summary: Summary, out: &mut Events) {
        if let Some(inner) = summary.message {
            self.note(*inner, out);
        }
        out.start(summary.model.as_deref(), summary.id.as_deref());
        self.stop_reason = summary.stop_reason.or(self.stop_reason.take());
        if let Some(counts) = summary.usage {
            out.usage(self.input.update(counts));
        }
    }

    /// The client knows the vendor's words for a failed answer better than the host does.
    fn finish(&self, out: &mut Events) {
        let word = self.stop_reason.as_deref();
        out.finish(word.and_then(|word| openai::finish_reason(word).ok()).unwrap_or(FinishReason::Other), word);
    }
}

impl Watcher for Message {
    fn frame(&mut self, frame: Frame, status: &mut Status, out: &mut Events) -> Result<()> {
        // Some gateways leave the events unnamed.
        let typed: Typed;
        let mut name = frame.name;
        if matches!(name, "" | "message") && frame.data != "[DONE]" {
            typed = frame.json()?;
            name = &typed.kind;
        }
        match name {
            "content_block_delta" => status.has_content = true,
            "content_block_start" => {
                let block = frame.json::<Summary>()?.content_block.map(|block| block.kind).unwrap_or_default();
                status.is_reasoning = &*block == "thinking";
                status.has_content |= !matches!(&*block, "text" | "thinking");
            }
            "message_start" | "message_delta" => self.note(frame.json()?, out),
            "message_stop" => {
                self.finish(out);
                status.is_complete = true;
            }
            "error" => return Err(VendorError::parse(frame.data).into()),
            "" => VendorError::check(frame.data)?,
            _ => {}
        }
        Ok(())
    }

    fn whole(&mut self, body: &str, out: &mut Events) -> Result<()> {
        let message: Summary = json::parse(body)?;
        if message.content.is_none() && message.stop_reason.is_none() {
            return Err(VendorError::or_bad_response(body, "the vendor's answer is not a message"));
        }
        self.note(message, out);
        self.finish(out);
        Ok(())
    }

    fn translator(&self) -> Option<Box<dyn Decoder>> {
        Some(Box::new(Reply::new(self.provider_type.clone(), None).holding_calls(true)))
    }
}
