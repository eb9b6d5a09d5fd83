//! The whole answer, and the pieces that a stream shares with it.

use serde::Serialize;
use serde_json::value::RawValue;
use tolmach_core::{Body, Citation, FinishReason, Part, Result, ToolCall, Usage, Warning};

use super::{WIRE, call_id};
use crate::{
    reply::Turn,
    seal,
    write::{self, Entries, Record, any, raw, record},
};

/// The kind of a part that is one of this dialect's blocks already, such as a tool that the vendor ran.
const BLOCK: &str = "anthropic/block";

pub fn whole(turn: &mut Turn, model: Option<&str>, out: &mut Vec<u8>) -> Result<()> {
    if turn.answer.message.tool_calls().any(|call| !call.arguments.is_empty() && input(&call.arguments).is_none()) {
        let message = "a call's arguments are not a JSON object, so its `input` is empty";
        turn.answer.warnings.push(Warning::new("dropped-output", message));
    }
    let stop = stop(turn);
    let content: Vec<_> = turn.parts().iter().flat_map(|part| [block(part), seal_block(part)]).flatten().collect();
    write::json(out, &record! { ..message(turn, model), "content": content, ..stop, ..turn.notes() });
    Ok(())
}

/// `model` stands in for the name of the one that answered.
pub fn message<'a>(turn: &'a Turn, model: Option<&'a str>) -> Record<impl Entries> {
    record! {
        "id": turn.stamp.id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": model.unwrap_or(turn.model()),
        "usage": usage(&turn.answer.usage),
    }
}

pub fn is_shown(part: &Part) -> bool {
    match &part.body {
        Body::Custom(custom) => custom.kind == BLOCK,
        body => matches!(body, Body::Text(_) | Body::Reasoning(_) | Body::ToolCall(_)),
    }
}

fn block(part: &Part) -> Option<Box<RawValue>> {
    Some(match &part.body {
        // Anthropic refuses an empty text when it comes back.
        Body::Text(text) if !text.is_empty() => {
            let citations = any(part.citations.iter().filter_map(citation).collect::<Vec<_>>());
            raw(&record! { "type": "text", "text": text, "citations"?: citations })
        }
        Body::Reasoning(text) => {
            raw(&record! { "type": "thinking", "thinking": text, "signature": seal::of_part(part) })
        }
        Body::ToolCall(call) => tool_use(call, input(&call.arguments)),
        Body::Custom(custom) if custom.kind == BLOCK => raw(&custom.data),
        _ => return None,
    })
}

/// A block as it starts in a stream, with nothing that deltas bring.
pub fn opening(part: &Part) -> Box<RawValue> {
    match &part.body {
        Body::Reasoning(_) => raw(&record! { "type": "thinking", "thinking": "", "signature": "" }),
        Body::ToolCall(call) => tool_use(call, None),
        Body::Custom(custom) => raw(&custom.data),
        _ => raw(&record! { "type": "text", "text": "" }),
    }
}

fn tool_use(call: &ToolCall, input: Option<&RawValue>) -> Box<RawValue> {
    let input = input.map_or_else(|| raw(&record! {}), RawValue::to_owned);
    raw(&record! { "type": "tool_use", "id": call_id::encode(&call.id), "name": &call.name, "input": input })
}

/// Carries the replay of a text or a call, which have no field for one.
pub fn seal_block(part: &Part) -> Option<Box<RawValue>> {
    Some(raw(&record! { "type": "redacted_thinking", "data": seal::beside(part)? }))
}

fn input(arguments: &str) -> Option<&RawValue> {
    serde_json::from_str::<&RawValue>(arguments).ok().filter(|json| json.get().starts_with('{'))
}

pub fn citation(citation: &Citation) -> Option<Box<RawValue>> {
    if let Some(own) = citation.extra.get(WIRE) {
        return Some(raw(own));
    }
    Some(raw(&record! {
        "type": "web_search_result_location",
        "url": citation.url.as_ref()?,
        "title": &citation.title,
        "cited_text": citation.quote.as_deref().unwrap_or_default(),
        "encrypted_index": seal::UNSIGNED,
    }))
}

/// Says why the answer ended, and warns of what the client doesn't get to know.
pub fn stop(turn: &mut Turn) -> Record<impl Entries + use<>> {
    turn.leave_out(is_shown);
    let Usage { input_tokens, output_tokens, .. } = turn.answer.usage;
    for (name, count) in [("input_tokens", input_tokens), ("output_tokens", output_tokens)] {
        if count.is_none() {
            let message = format!("`usage.{name}` reads 0: the provider did not report it");
            turn.answer.warnings.push(Warning::new("unknown-count", message));
        }
    }
    let finish = &turn.answer.finish;
    let reason = match (finish.reason, finish.vendor.as_deref()) {
        (_, Some("model_context_window_exceeded")) => "model_context_window_exceeded",
        (_, Some("schema_enforcement_failed")) => "schema_enforcement_failed",
        (FinishReason::Stop, _) if finish.stop_sequence.is_some() => "stop_sequence",
        (FinishReason::Stop, _) => "end_turn",
        (FinishReason::Length, _) => "max_tokens",
        (FinishReason::ToolCalls, _) => "tool_use",
        (FinishReason::ContentFilter, _) => "refusal",
        (FinishReason::Paused, _) => "pause_turn",
        _ => {
            turn.unusual_finish();
            "end_turn"
        }
    };
    let finish = &mut turn.answer.finish;
    record! {
        "stop_reason": reason,
        "stop_sequence": finish.stop_sequence.take(),
        "stop_details"?: finish.extra.remove("anthropic/stop_details"),
        "container"?: finish.extra.remove("anthropic/container"),
    }
}

/// The dialect requires the first two counts, so an unknown one reads 0. Its input leaves the cache out.
pub fn usage(usage: &Usage) -> impl Serialize {
    let cached = usage.cache_read_tokens.unwrap_or(0).saturating_add(usage.cache_write_tokens.unwrap_or(0));
    record! {
        "input_tokens": usage.input_tokens.unwrap_or(0).saturating_sub(cached),
        "output_tokens": usage.output_tokens.unwrap_or(0),
        "cache_read_input_tokens"?: usage.cache_read_tokens,
        "cache_creation_input_tokens"?: usage.cache_write_tokens,
        "output_tokens_details"?: usage.reasoning_tokens.map(|count| record! { "thinking_tokens": count }),
    }
}
