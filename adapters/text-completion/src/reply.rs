//! From chunks, or one whole reply, to events.

use serde::Deserialize;
use tolmach_sdk::{
    json::{RawValue, Str},
    *,
};

pub struct Reply;

#[derive(Deserialize)]
struct Chunk<'a> {
    #[serde(borrow)]
    id: Option<Str<'a>>,
    model: Option<Str<'a>>,
    choices: Option<Vec<Choice<'a>>>,
    usage: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Choice<'a> {
    #[serde(borrow)]
    text: Option<Str<'a>>,
    index: Option<u32>,
    logprobs: Option<&'a RawValue>,
    finish_reason: Option<Str<'a>>,
}

impl Decoder for Reply {
    fn frame(&mut self, frame: Frame, out: &mut Events) -> Result<()> {
        match (frame.name, frame.data.trim_ascii_end()) {
            ("error", data) => Err(VendorError::parse(data).into()),
            (_, "[DONE]") => conclude(FinishReason::Other, out),
            ("" | "message", data) => chunk(data, out),
            _ => Ok(()),
        }
    }

    fn whole(&mut self, body: &str, out: &mut Events) -> Result<()> {
        chunk(body, out)?;
        conclude(FinishReason::Stop, out)
    }
}

fn chunk(text: &str, out: &mut Events) -> Result<()> {
    let chunk: Chunk = json::parse(text)?;
    if chunk.error.is_some() || chunk.choices.is_none() {
        VendorError::check(text)?;
    }
    // Ollama has zeros here until the end, and no prompt has no tokens.
    if let Some(usage) = chunk.usage.map(openai::usage).filter(|usage| usage.input_tokens != Some(0)) {
        out.usage(usage);
    }
    for choice in chunk.choices.into_iter().flatten().filter(|choice| choice.index.unwrap_or(0) == 0) {
        out.start(chunk.model.as_deref(), chunk.id.as_deref());
        out.logprobs(&choice.logprobs.map(openai::logprobs).unwrap_or_default());
        out.text(&choice.text.unwrap_or_default());
        if let Some(word) = choice.finish_reason.as_deref().filter(|word| !word.is_empty()) {
            out.finish(openai::finish_reason(word)?, Some(word));
        }
    }
    Ok(())
}

/// The vendor has said that no more will come. `fallback` stands in if it gave no reason.
fn conclude(fallback: FinishReason, out: &mut Events) -> Result<()> {
    if out.has_started() && !out.has_finished() {
        out.finish(fallback, None);
    }
    out.done()
}
