//! What Chat Completions and Completions have in common: the envelope of an answer, and of its chunks.

use serde::Serialize;
use tolmach_core::{FinishReason, Usage};

use crate::{
    reply::Turn,
    write::{self, Entries, NONE, Record, record},
};

/// The names by which an endpoint marks its answers.
#[derive(Clone, Copy)]
pub struct Envelope {
    pub id_prefix: &'static str,
    pub object: &'static str,
}

impl Envelope {
    /// Writes a whole answer.
    pub fn whole(self, turn: &Turn, choice: Record<impl Entries>, out: &mut Vec<u8>) {
        let body = record! {
            ..self.head(turn),
            "choices": [record! { "index": 0, ..choice }],
            "usage"?: usage(&turn.answer.usage),
            ..turn.notes(),
        };
        write::json(out, &body);
    }

    fn head(self, turn: &Turn) -> Record<impl Entries> {
        record! {
            "id": turn.stamp.id(self.id_prefix),
            "object": self.object,
            "created": turn.stamp.unix_seconds,
            "model": turn.model(),
        }
    }
}

/// Writes a stream's chunks. All that they share is serialised once.
pub struct Chunks {
    envelope: Envelope,
    include_usage: bool,
    prefix: Vec<u8>,
    /// The model that the prefix names. A ping can open the stream before the provider has said.
    model: String,
}

impl Chunks {
    pub fn new(envelope: Envelope, include_usage: bool) -> Self {
        Self { envelope, include_usage, prefix: Vec::new(), model: String::new() }
    }

    /// Must come before any [`delta`](Self::delta).
    pub fn prepare(&mut self, turn: &Turn) {
        if self.prefix.is_empty() || self.model != turn.model() {
            self.model = turn.model().into();
            self.prefix = Vec::with_capacity(192);
            self.prefix.extend_from_slice(b"data: ");
            write::json(&mut self.prefix, &self.envelope.head(turn));
            self.prefix.pop();
            self.prefix.extend_from_slice(br#","choices":[{"index":0,"finish_reason":null,"#);
        }
    }

    /// Writes a chunk whose choice goes on with `before`, the value and `after`.
    pub fn delta(&self, before: &str, value: &(impl Serialize + ?Sized), after: &str, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.prefix);
        out.extend_from_slice(before.as_bytes());
        write::json(out, value);
        out.extend_from_slice(after.as_bytes());
        out.extend_from_slice(b"}]}\n\n");
    }

    /// Writes a chunk whose choice goes on with these fields.
    pub fn choice(&self, fields: Record<impl Entries>, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.prefix);
        out.extend(write::to_vec(&fields).into_iter().skip("{".len()));
        out.extend_from_slice(b"]}\n\n");
    }

    /// Writes the last choice, the usage and the end mark.
    pub fn finish(&self, turn: &Turn, choice: Record<impl Entries>, out: &mut Vec<u8>) {
        let choices = [record! { "index": 0, ..choice }];
        write::data(out, &record! { ..self.envelope.head(turn), "choices": choices, ..turn.notes() });
        if let Some(usage) = usage(&turn.answer.usage).filter(|_| self.include_usage) {
            write::data(out, &record! { ..self.envelope.head(turn), "choices": NONE, "usage": usage });
        }
        out.extend_from_slice(b"data: [DONE]\n\n");
    }
}

pub fn finish_reason(turn: &mut Turn) -> &'static str {
    match turn.answer.finish.reason {
        FinishReason::Stop => "stop",
        FinishReason::Length => "length",
        FinishReason::ToolCalls => "tool_calls",
        FinishReason::ContentFilter => "content_filter",
        _ => {
            turn.unusual_finish();
            "stop"
        }
    }
}

fn usage(usage: &Usage) -> Option<impl Serialize> {
    let cache = record! { "cached_tokens"?: usage.cache_read_tokens, "cache_write_tokens"?: usage.cache_write_tokens };
    Some(record! {
        "prompt_tokens": usage.input_tokens?,
        "completion_tokens": usage.output_tokens?,
        "total_tokens": usage.total_tokens()?,
        "prompt_tokens_details"?: usage.cache_read_tokens.or(usage.cache_write_tokens).map(|_| cache),
        "completion_tokens_details"?: usage.reasoning_tokens.map(|count| record! { "reasoning_tokens": count }),
        "cost"?: usage.cost_usd,
    })
}
