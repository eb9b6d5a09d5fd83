//! The answer, whole or as events.

use serde::Serialize;
use serde_json::value::RawValue;
use tolmach_core::{Body, Citation, Error, Event, Extra, FinishReason, Part, Result, Usage, Warning};

use super::WIRE;
use crate::{
    Dialect,
    reply::{Turn, Wire, near_ends},
    seal,
    write::{self, Entries, NONE, Record, any, raw, record},
};

/// The kind of a part that is one of this dialect's blocks already, such as a tool that the vendor ran.
const BLOCK: &str = "anthropic/block";

pub fn whole(turn: &mut Turn, out: &mut Vec<u8>) -> Result<()> {
    if turn.answer.message.tool_calls().any(|call| !call.arguments.is_empty() && input(&call.arguments).is_none()) {
        let message = "a call's arguments are not a JSON object, so its `input` is empty";
        turn.answer.warnings.push(Warning::new("dropped-output", message));
    }
    let stop = stop(turn);
    let content: Vec<_> = turn
        .parts()
        .iter()
        .flat_map(|part| [block(turn, part, &part.extra, true), seal_block(part)])
        .flatten()
        .collect();
    write::json(out, &record! { ..message(turn), "content": content, ..stop, "warnings"?: turn.warnings() });
    Ok(())
}

#[derive(Default)]
pub struct Stream {
    /// For each of the provider's blocks that the client sees: its index there, and all of a delta but its text.
    blocks: Vec<Option<(usize, String)>>,
    sent: usize,
}

impl Stream {
    fn begin(&mut self, block: &RawValue, out: &mut Vec<u8>) -> usize {
        write::event(out, "content_block_start", record! { "index": self.sent, "content_block": block });
        self.sent += 1;
        self.sent - 1
    }
}

impl Wire for Stream {
    fn open(&mut self, turn: &Turn, out: &mut Vec<u8>) {
        let message = record! { ..message(turn), "content": NONE, "stop_reason": (), "stop_sequence": () };
        write::event(out, "message_start", record! { "message": message });
    }

    fn start(&mut self, turn: &Turn, index: usize, upcoming: &[Event], out: &mut Vec<u8>) {
        let part = &turn.parts()[index];
        let (kind, field) = match part.body {
            Body::Reasoning(_) => ("thinking_delta", "thinking"),
            Body::ToolCall(_) => ("input_json_delta", "partial_json"),
            _ => ("text_delta", "text"),
        };
        let extra = near_ends(upcoming).find(|end| end.index as usize == index).map_or(&part.extra, |end| &end.extra);
        let shown = block(turn, part, extra, false).map(|block| self.begin(&block, out)).map(|index| {
            let event = "event: content_block_delta\ndata: {\"type\":\"content_block_delta\"";
            (index, format!(r#"{event},"index":{index},"delta":{{"type":"{kind}","{field}":"#))
        });
        self.blocks.push(shown);
    }

    fn text(&mut self, index: usize, text: &str, out: &mut Vec<u8>) {
        if let Some(Some((_, prefix))) = self.blocks.get(index) {
            out.extend_from_slice(prefix.as_bytes());
            write::json(out, text);
            out.extend_from_slice(b"}}\n\n");
        }
    }

    fn end(&mut self, turn: &mut Turn, index: usize, out: &mut Vec<u8>) {
        let Some(part) = turn.parts().get(index) else { return };
        let Some((index, _)) = self.blocks.get_mut(index).and_then(Option::take) else { return };
        let mut delta = |delta| write::event(out, "content_block_delta", record! { "index": index, "delta": delta });
        for citation in part.citations.iter().filter_map(citation) {
            delta(raw(&record! { "type": "citations_delta", "citation": citation }));
        }
        if let Body::Reasoning(_) = part.body
            && let Some(seal) = seal::of_part(part)
        {
            delta(raw(&record! { "type": "signature_delta", "signature": seal }));
        }
        write::event(out, "content_block_stop", record! { "index": index });
        if let Some(block) = seal_block(part) {
            let index = self.begin(&block, out);
            write::event(out, "content_block_stop", record! { "index": index });
        }
    }

    fn done(&mut self, turn: &mut Turn, out: &mut Vec<u8>) -> Result<()> {
        let stop = stop(turn);
        let fields = record! { "delta": stop, "usage": usage(&turn.answer.usage), "warnings"?: turn.warnings() };
        write::event(out, "message_delta", fields);
        write::event(out, "message_stop", record! {});
        Ok(())
    }

    fn fail(&mut self, _: &Turn, error: &Error, out: &mut Vec<u8>) -> Result<()> {
        write::event(out, "error", record! { "error": Dialect::Anthropic.failure(error).for_anthropic() });
        Ok(())
    }

    fn ping(&self) -> Option<&'static [u8]> {
        Some(b"event: ping\ndata: {\"type\":\"ping\"}\n\n")
    }
}

fn message(turn: &Turn) -> Record<impl Entries> {
    record! {
        "id": turn.stamp.id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": turn.model(),
        "usage": usage(&turn.answer.usage),
    }
}

/// A part as far as it has come.
fn block(turn: &Turn, part: &Part, extra: &Extra, is_whole: bool) -> Option<Box<RawValue>> {
    Some(match &part.body {
        Body::Text(text) => {
            let citations = any(part.citations.iter().filter_map(citation).collect::<Vec<_>>());
            raw(&record! { "type": "text", "text": text, "citations"?: citations })
        }
        Body::Reasoning(text) => {
            // In a stream the signature follows as a delta, which some clients append.
            let signature = seal::of_part(part).filter(|_| is_whole).unwrap_or_default();
            raw(&record! { "type": "thinking", "thinking": text, "signature": signature })
        }
        Body::ToolCall(call) => {
            let input = input(&call.arguments).map_or_else(|| raw(&record! {}), RawValue::to_owned);
            let call = record! { "type": "tool_use", "id": &call.id, "name": &call.name, "input": input };
            raw(&record! { ..call, ..Record(&turn.vendor_fields(extra)) })
        }
        Body::Custom(custom) if custom.kind == BLOCK => raw(&custom.data),
        _ => return None,
    })
}

/// Carries the replay of a text or a call, which have no field for one.
fn seal_block(part: &Part) -> Option<Box<RawValue>> {
    Some(raw(&record! { "type": "redacted_thinking", "data": seal::beside(part)? }))
}

fn input(arguments: &str) -> Option<&RawValue> {
    serde_json::from_str::<&RawValue>(arguments).ok().filter(|json| json.get().starts_with('{'))
}

fn citation(citation: &Citation) -> Option<Box<RawValue>> {
    if let Some(own) = citation.extra.get(WIRE) {
        return Some(raw(own));
    }
    Some(raw(&record! {
        "type": "web_search_result_location",
        "url": citation.url.as_ref()?,
        "title": &citation.title,
        "cited_text": citation.quote.as_deref().unwrap_or_default(),
        "encrypted_index": "",
    }))
}

/// Says why the answer ended, and warns of what the client doesn't get to see.
fn stop(turn: &mut Turn) -> Record<impl Entries + use<>> {
    turn.leave_out(|part| match &part.body {
        Body::Custom(custom) => custom.kind == BLOCK,
        body => matches!(body, Body::Text(_) | Body::Reasoning(_) | Body::ToolCall(_)),
    });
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
fn usage(usage: &Usage) -> impl Serialize {
    let cached = usage.cache_read_tokens.unwrap_or(0).saturating_add(usage.cache_write_tokens.unwrap_or(0));
    record! {
        "input_tokens": usage.input_tokens.unwrap_or(0).saturating_sub(cached),
        "output_tokens": usage.output_tokens.unwrap_or(0),
        "cache_read_input_tokens"?: usage.cache_read_tokens,
        "cache_creation_input_tokens"?: usage.cache_write_tokens,
        "output_tokens_details"?: usage.reasoning_tokens.map(|count| record! { "thinking_tokens": count }),
    }
}
