//! A whole answer, and the last chunk of a stream.

use serde::Serialize;
use serde_json::value::RawValue;
use tolmach_core::{Body, FinishReason, MediaSource, Part, Result, Usage, Warning};

use super::{grounding::grounding, signature};
use crate::{
    logprobs,
    reply::Turn,
    write::{self, Base64, Entries, Record, raw, record},
};

/// The kind of a part that is one of this dialect's already, such as code that Google ran.
const PART: &str = "gemini/part";

pub fn whole(turn: &mut Turn, shows_thoughts: bool, out: &mut Vec<u8>) -> Result<()> {
    let reason = finish(turn);
    let thoughts = turn.answer.message.reasoning();
    let mut parts = Vec::new();
    if shows_thoughts && !thoughts.is_empty() {
        parts.push(raw(&record! { "text": thoughts, "thought": true }));
    }
    let text_place = parts.len();
    parts.extend(closing_parts(turn, &turn.answer.text(), true));
    write::json(out, &response(turn, parts, text_place, reason, logprobs::for_gemini(turn.logprobs())));
    Ok(())
}

/// The last chunk of a stream, whose texts have been sent. `is_sealed` says that every replay has too.
pub fn last_chunk(turn: &mut Turn, is_sealed: bool) -> impl Serialize {
    let reason = finish(turn);
    let turn = &*turn;
    response(turn, closing_parts(turn, "", !is_sealed), 0, reason, logprobs::for_gemini(&turn.answer.logprobs))
}

/// What every chunk says of its answer.
pub fn identity(turn: &Turn) -> Record<impl Entries> {
    record! { "modelVersion": turn.model(), "responseId": turn.stamp.id("") }
}

fn response(
    turn: &Turn,
    parts: Vec<Box<RawValue>>,
    text_place: usize,
    reason: &'static str,
    logprobs: Option<impl Serialize>,
) -> impl Serialize {
    let candidate = record! {
        "content": record! { "role": "model", "parts": parts },
        "finishReason": reason,
        "groundingMetadata"?: grounding(turn, text_place),
        "logprobsResult"?: logprobs,
        "index": 0,
    };
    record! {
        "candidates": [candidate],
        "usageMetadata"?: usage(&turn.answer.usage),
        ..identity(turn),
        ..turn.notes(),
    }
}

/// The text, the media and the calls. There is always a part, since the SDKs' chats forget a turn whose chunk has none.
fn closing_parts(turn: &Turn, text: &str, needs_seal: bool) -> Vec<Box<RawValue>> {
    let has_calls = turn.answer.message.tool_calls().next().is_some();
    let mut seal = (has_calls || needs_seal).then(|| signature::close(turn.parts())).flatten();
    let text_seal = seal.take_if(|_| !has_calls);
    let mut call_seal = has_calls.then(|| seal.unwrap_or_else(signature::unsigned));

    let mut parts: Vec<_> = turn.parts().iter().filter_map(attachment).collect();
    for call in turn.answer.message.tool_calls() {
        let call = record! { "id": &call.id, "name": &call.name, "args"?: arguments(&call.arguments) };
        parts.push(raw(&record! { "functionCall": call, "thoughtSignature"?: call_seal.take() }));
    }
    if !text.is_empty() || text_seal.is_some() || parts.is_empty() {
        parts.insert(0, raw(&record! { "text": text, "thoughtSignature"?: text_seal }));
    }
    parts
}

fn attachment(part: &Part) -> Option<Box<RawValue>> {
    match &part.body {
        Body::Media(media) => match &media.source {
            MediaSource::Bytes(bytes) => {
                Some(raw(&record! { "inlineData": record! { "mimeType": &media.media_type, "data": Base64(bytes) } }))
            }
            MediaSource::Url(url) => {
                Some(raw(&record! { "fileData": record! { "mimeType": &media.media_type, "fileUri": url } }))
            }
            _ => None,
        },
        Body::Custom(custom) if custom.kind == PART => Some(raw(&custom.data)),
        _ => None,
    }
}

/// Some vendors send no arguments for a tool that takes none.
fn arguments(text: &str) -> Option<&RawValue> {
    let text = if text.is_empty() { "{}" } else { text };
    serde_json::from_str::<&RawValue>(text).ok().filter(|json| json.get().starts_with('{'))
}

/// Says why the answer ended, and warns of what the client doesn't get to see.
fn finish(turn: &mut Turn) -> &'static str {
    let has_broken_calls = drop_broken_calls(turn);
    turn.leave_out(|part| match &part.body {
        Body::Media(media) => matches!(media.source, MediaSource::Bytes(_) | MediaSource::Url(_)),
        Body::Custom(custom) => custom.kind == PART,
        body => matches!(body, Body::Text(_) | Body::Reasoning(_) | Body::ToolCall(_)),
    });
    match turn.answer.finish.reason {
        FinishReason::Length => "MAX_TOKENS",
        FinishReason::ContentFilter => "SAFETY",
        _ if has_broken_calls => "MALFORMED_FUNCTION_CALL",
        FinishReason::Stop | FinishReason::ToolCalls => "STOP",
        _ => {
            turn.unusual_finish();
            "OTHER"
        }
    }
}

/// A call has an object of arguments here, and clients run every call that they get. Gives whether any was dropped.
fn drop_broken_calls(turn: &mut Turn) -> bool {
    let is_cut = matches!(turn.answer.finish.reason, FinishReason::Length | FinishReason::ContentFilter);
    let parts = &mut turn.answer.message.parts;
    let count = parts.len();
    parts.pop_if(|last| is_cut && matches!(&last.body, Body::ToolCall(call) if call.arguments.is_empty()));
    parts.retain(|part| !matches!(&part.body, Body::ToolCall(call) if arguments(&call.arguments).is_none()));
    let has_dropped = parts.len() < count;
    if has_dropped {
        let message = "a call was left out: its arguments are not a JSON object";
        turn.answer.warnings.push(Warning::new("dropped-output", message));
    }
    has_dropped
}

/// The candidates' count leaves the reasoning out.
fn usage(usage: &Usage) -> Option<impl Serialize> {
    usage.input_tokens.or(usage.output_tokens)?;
    let visible = usage.output_tokens.map(|count| count.saturating_sub(usage.reasoning_tokens.unwrap_or(0)));
    Some(record! {
        "promptTokenCount"?: usage.input_tokens,
        "cachedContentTokenCount"?: usage.cache_read_tokens,
        "candidatesTokenCount"?: visible,
        "thoughtsTokenCount"?: usage.reasoning_tokens,
        "totalTokenCount"?: usage.total_tokens(),
    })
}
