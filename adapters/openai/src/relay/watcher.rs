//! What the host must know of a relayed chat answer.

use serde::Deserialize;
use tolmach_sdk::{
    Decoder, Events, FinishReason, Frame, Result, VendorError,
    json::{self, RawValue, Str},
    openai,
    relay::{JsonKey, Status, Watcher},
};

use crate::{
    chat::ChatDecoder,
    options::{Echoed, IdRule},
};

pub struct Completion {
    ids: IdRule,
    /// Whether the chunk with only the usage was asked for by the adapter, and not by the client.
    is_usage_ours: bool,
    /// Once the visible answer has begun, a chunk that sets none of these says nothing that the host must know.
    notable: [JsonKey; 3],
}

/// A chunk or a whole reply.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Chunk<'a> {
    #[serde(deserialize_with = "json::lenient")]
    id: Option<Str<'a>>,
    #[serde(deserialize_with = "json::lenient")]
    model: Option<Str<'a>>,
    choices: Option<Vec<Choice<'a>>>,
    usage: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
    #[serde(deserialize_with = "json::lenient")]
    x_groq: Option<Box<Chunk<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Choice<'a> {
    delta: Option<&'a RawValue>,
    message: Option<&'a RawValue>,
    finish_reason: Option<Str<'a>>,
    error: Option<&'a RawValue>,
    /// Where Moonshot puts it.
    usage: Option<&'a RawValue>,
}

impl Completion {
    pub fn new(ids: IdRule, is_usage_ours: bool) -> Self {
        let notable = ["\"finish_reason\"", "\"usage\"", "\"error\""].map(JsonKey::new);
        Self { ids, is_usage_ours, notable }
    }
}

impl Watcher for Completion {
    fn frame(&mut self, frame: Frame, status: &mut Status, out: &mut Events) -> Result<()> {
        if frame.name == "error" {
            return Err(VendorError::parse(frame.data).into());
        }
        if frame.data.trim_ascii_end() == "[DONE]" {
            if !out.has_finished() && out.has_started() {
                out.finish(FinishReason::Other, None);
            }
            status.is_complete = out.has_finished();
            return if status.is_complete { Ok(()) } else { out.done() };
        }
        let is_answering = status.has_content && !status.is_reasoning;
        let is_chunk = frame.data.contains("\"choices\"");
        if is_answering && is_chunk && !self.notable.iter().any(|key| key.is_set_in(frame.data)) {
            return Ok(());
        }
        // An event of some gateway's own, such as a ping.
        if !is_chunk && !matches!(frame.name, "" | "message") {
            return Ok(());
        }
        let chunk: Chunk = frame.json()?;
        note(&chunk, frame.data, out)?;
        let choices = chunk.choices.as_deref().unwrap_or_default();
        status.withhold = self.is_usage_ours && choices.is_empty() && chunk.usage.is_some();
        for delta in choices.iter().filter_map(|choice| choice.delta.or(choice.message)) {
            for (name, _) in json::fields(delta.get()).into_iter().flatten().filter(is_said) {
                status.has_content = true;
                status.is_reasoning = name.starts_with("reasoning");
            }
        }
        Ok(())
    }

    fn whole(&mut self, body: &str, out: &mut Events) -> Result<()> {
        let chunk: Chunk = json::parse(body)?;
        note(&chunk, body, out)?;
        if chunk.choices.is_none_or(|choices| choices.is_empty()) {
            return Err(VendorError::or_bad_response(body, "the vendor's answer has no choices"));
        }
        Ok(())
    }

    fn translator(&self) -> Option<Box<dyn Decoder>> {
        Some(Box::new(ChatDecoder::new(self.ids, None, Echoed::Never)))
    }
}

/// Reports a chunk's usage and its finish, or fails with its error.
fn note(chunk: &Chunk, text: &str, out: &mut Events) -> Result<()> {
    if let Some(usage) = chunk.usage.or_else(|| chunk.x_groq.as_ref()?.usage) {
        out.usage(openai::usage(usage));
    }
    if chunk.error.is_some_and(is_set) || chunk.choices.is_none() {
        VendorError::check(text)?;
    }
    for choice in chunk.choices.iter().flatten() {
        out.start(chunk.model.as_deref(), chunk.id.as_deref());
        if let Some(usage) = choice.usage {
            out.usage(openai::usage(usage));
        }
        if let Some(error) = choice.error.filter(|error| is_set(error)) {
            return Err(VendorError::parse(&format!("{{\"error\":{error}}}")).into());
        }
        if let Some(word) = choice.finish_reason.as_deref().filter(|word| !matches!(*word, "" | "null")) {
            out.finish(openai::finish_reason(word)?, Some(word));
        }
    }
    match chunk.x_groq.as_ref().and_then(|groq| groq.error).filter(|error| is_set(error)) {
        Some(error) => Err(VendorError::parse(&format!("{{\"error\":{error}}}")).into()),
        None => Ok(()),
    }
}

/// Any field of a delta but its role is some of the answer, whatever it is called.
fn is_said((name, value): &(Str, &RawValue)) -> bool {
    &**name != "role" && is_set(value)
}

fn is_set(value: &RawValue) -> bool {
    !matches!(value.get(), "null" | "{}" | "[]" | "\"\"" | "false")
}
