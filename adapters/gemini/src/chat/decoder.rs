//! An answer, streamed or whole. Each event of a stream has the shape of a whole answer with only the new parts.

use tolmach_sdk::{
    BlockKind, Custom, Decoder, Events, FinishReason, Frame, Key, Result, Usage,
    http::Request,
    json::{self, RawValue},
    media,
};

use super::{
    CONTINUATION, PART,
    citations::Citations,
    continuation::{Continuation, add_usage},
    logprobs,
};
use crate::wire::{Chunk, Part};

/// The kind of the custom event that holds a `groundingMetadata`, whose search suggestions applications must show.
const GROUNDING: &str = "gemini/grounding";

#[derive(Default)]
pub struct Answer {
    citations: Citations,
    continuation: Option<Continuation>,
    /// The latest token of this response, which may come before its end.
    token: Option<String>,
    is_unfinished: bool,
    /// The usage of earlier requests.
    spent: Usage,
}

impl Decoder for Answer {
    fn frame(&mut self, frame: Frame, out: &mut Events) -> Result<()> {
        match frame.data {
            "[DONE]" => Ok(()),
            // A proxy that drops `alt=sse` gets one list of all events, and some errors come in a list of one.
            list if list.trim_start().starts_with('[') => {
                frame.json::<Vec<&RawValue>>()?.into_iter().try_for_each(|chunk| self.chunk(chunk.get(), out))
            }
            chunk => self.chunk(chunk, out),
        }
    }

    fn next_request(&mut self, out: &mut Events) -> Result<Option<Request>> {
        let (true, Some(continuation), Some(token)) = (self.is_unfinished, &mut self.continuation, &self.token) else {
            return Ok(None);
        };
        self.spent = out.usage_so_far().clone();
        let request = continuation.request(token, &self.spent, out)?;
        if request.is_some() {
            self.is_unfinished = false;
            self.token = None;
        }
        Ok(request)
    }

    fn end(&mut self, out: &mut Events) -> Result<()> {
        if self.is_unfinished {
            if let Some(token) = self.token.take() {
                let marker = Custom { kind: CONTINUATION.into(), data: "{}".into() };
                out.block(BlockKind::Custom(marker), "", Some(token));
            }
            // Every dialect has this word for an answer that is cut short, and only one has a word for a pause.
            out.finish(FinishReason::Length, Some("CONTINUATION"));
        }
        if out.has_finished() && !self.citations.is_empty() {
            out.ensure(Key::Text, BlockKind::Text).citations.extend(self.citations.take_rest());
        }
        Ok(())
    }
}

impl Answer {
    pub(super) fn continuing(continuation: Continuation) -> Self {
        Self { continuation: Some(continuation), ..Self::default() }
    }

    fn chunk(&mut self, text: &str, out: &mut Events) -> Result<()> {
        let chunk = Chunk::parse(text)?;
        if chunk.model_version.is_some() || chunk.response_id.is_some() {
            out.start(chunk.model_version.as_deref(), chunk.response_id.as_deref());
        }
        out.usage(add_usage(&self.spent, chunk.usage()));
        let Some(candidate) = chunk.candidate()? else { return Ok(()) };
        for metadata in [candidate.grounding_metadata, candidate.citation_metadata].into_iter().flatten() {
            self.citations.add(metadata);
        }
        self.cite(out);
        if let Some(result) = candidate.logprobs_result {
            out.logprobs(&logprobs::read(result));
        }
        for part in candidate.parts() {
            write_part(part, &mut self.citations, out)?;
            self.cite(out);
        }
        if let Some(grounding) = candidate.grounding_metadata.filter(|metadata| metadata.get() != "{}") {
            out.custom(Custom { kind: GROUNDING.into(), data: grounding.get().into() });
        }
        match candidate.finish()? {
            Some((FinishReason::Paused, _)) => self.is_unfinished = true,
            Some((reason, word)) => _ = out.finish(reason, Some(word)),
            None => {}
        }
        self.token = candidate.continuation_token.or(self.token.take());
        Ok(())
    }

    fn cite(&mut self, out: &mut Events) {
        if !self.citations.is_empty()
            && let Ok(end) = out.ending(Key::Text)
        {
            end.citations.extend(self.citations.take_placed());
        }
    }
}

fn write_part(text: &str, citations: &mut Citations, out: &mut Events) -> Result<()> {
    let part: Part = json::parse(text)?;
    let signature = part.thought_signature;
    let thought = part.thought == Some(true);
    if let Some(call) = part.function_call {
        let kind = BlockKind::tool_call(call.id.as_deref(), &call.name);
        out.block(kind, call.args.map_or("{}", RawValue::get), signature);
    } else if let Some(blob) = part.inline_data {
        // A picture among the thoughts is a draft.
        if !thought {
            out.media(&blob.mime_type, media::decode_base64(&blob.data)?, signature);
        }
    } else if let Some(words) = part.text {
        write_text(&words, thought, signature, citations, out)?;
    } else {
        let mut fields = json::fields(text).unwrap_or_default();
        fields.retain(|(name, value)| !matches!(&**name, "thoughtSignature" | "thought") && value.get() != "null");
        if fields.is_empty() {
            return write_text("", thought, signature, citations, out);
        }
        let data = json::object(|object| object.fields(fields));
        out.block(BlockKind::Custom(Custom { kind: PART.into(), data }), "", signature);
    }
    Ok(())
}

/// A stream cuts one part into many, of which any may have the signature. A second signature starts another part.
fn write_text(
    text: &str,
    thought: bool,
    signature: Option<String>,
    citations: &mut Citations,
    out: &mut Events,
) -> Result<()> {
    if text.is_empty() && signature.is_none() {
        return Ok(());
    }
    let (key, kind) = if thought { (Key::Reasoning, BlockKind::Reasoning) } else { (Key::Text, BlockKind::Text) };
    let end = out.ensure(key, kind.clone());
    match signature {
        Some(_) if end.replay.is_some() => out.open(key, kind).replay = signature,
        Some(_) => end.replay = signature,
        None => {}
    }
    if !thought {
        citations.follow(out.ending(key)?.index, text);
    }
    out.append(key, text)
}
