//! An answer, streamed or whole.

mod items;
mod wire;

use tolmach_sdk::{
    Decoder, Error, ErrorCode, Events, FinishReason, Frame, Result, VendorError,
    json::{self, RawValue},
    openai,
};

use self::{
    items::{Items, Kind},
    wire::{Event, Response},
};

pub struct Answer {
    items: Items,
    output_limit: Option<u64>,
}

impl Answer {
    pub fn new(stored: bool, provider_type: String, output_limit: Option<u32>) -> Self {
        Self { items: Items::new(stored, provider_type), output_limit: output_limit.map(Into::into) }
    }

    /// Reads the finished response. `implied` is its status if it states none.
    fn conclude(&mut self, text: &str, implied: Option<&str>, out: &mut Events) -> Result<()> {
        let response: Response = json::parse(text)?;
        let usage = response.usage.map(openai::usage).unwrap_or_default();
        let at_limit = self.output_limit.is_some() && usage.output_tokens == self.output_limit;
        out.usage(usage);
        let status = response.status.as_deref().or(implied).or(response.output.as_ref().map(|_| "completed"));
        let status = finished_status(status, response.error.is_some(), text)?;
        out.start(response.model.as_deref(), response.id.as_deref());
        self.items.settle(&response.output.unwrap_or_default(), out)?;
        let cause = response.incomplete_details.and_then(|details| details.reason).filter(|cause| !cause.is_empty());
        let word = cause.as_deref().unwrap_or(status);
        let reason = match word {
            _ if self.items.refused => FinishReason::ContentFilter,
            // llama.cpp and Ollama call an answer complete even if the limit cut it short.
            "completed" if at_limit => FinishReason::Length,
            "completed" => FinishReason::Stop,
            _ => openai::finish_reason(word)?,
        };
        out.finish(reason, Some(word));
        out.done()
    }
}

impl Decoder for Answer {
    fn frame(&mut self, frame: Frame, out: &mut Events) -> Result<()> {
        if frame.data == "[DONE]" {
            return out.done();
        }
        let event: Event = frame.json()?;
        let name = event.kind.as_deref().unwrap_or(frame.name);
        match name.strip_prefix("response.").unwrap_or(name) {
            "output_text.delta" => self.items.delta(Kind::Message, &event, out),
            "reasoning_summary_text.delta" | "reasoning_text.delta" | "reasoning.delta" => {
                self.items.delta(Kind::Reasoning, &event, out)
            }
            "function_call_arguments.delta" => self.items.delta(Kind::Call, &event, out),
            "refusal.delta" => {
                self.items.refused = true;
                self.items.delta(Kind::Message, &event, out)
            }
            "output_item.added" => self.items.added(required(event.item)?, event.output_index, out),
            "output_item.done" => self.items.done(required(event.item)?, event.output_index, out),
            "created" | "in_progress" if !out.has_started() => {
                if let Some(response) = event.response {
                    let response: Response = json::parse(response.get())?;
                    out.start(response.model.as_deref(), response.id.as_deref());
                }
                Ok(())
            }
            status @ ("completed" | "incomplete" | "failed" | "cancelled") => {
                self.conclude(required(event.response)?, Some(status), out)
            }
            "done" => self.conclude(required(event.response)?, None, out),
            "error" => Err(VendorError::parse(frame.data).into()),
            "" if event.error.is_some() => Err(VendorError::parse(frame.data).into()),
            _ => Ok(()),
        }
    }

    fn whole(&mut self, body: &str, out: &mut Events) -> Result<()> {
        self.conclude(body, None, out)
    }
}

fn required(field: Option<&RawValue>) -> Result<&str> {
    field.map(RawValue::get).ok_or_else(|| Error::bad_response("the vendor sent an event without its subject"))
}

/// The status of the response in `text` if it has finished, and else its error.
pub fn finished_status<'a>(status: Option<&'a str>, has_error: bool, text: &str) -> Result<&'a str> {
    match status {
        _ if has_error => Err(VendorError::parse(text).into()),
        Some(word @ ("failed" | "cancelled")) => {
            Err(Error::new(ErrorCode::Unavailable, "the vendor gave up in mid-answer").vendor_code(word))
        }
        None | Some("queued" | "in_progress") => {
            Err(VendorError::or_bad_response(text, "the vendor's response is not finished"))
        }
        Some(status) => Ok(status),
    }
}
