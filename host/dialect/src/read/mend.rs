//! What clients' JSON writers produce and many readers refuse: a byte order mark, half an emoji, `100.0` for a count.

use std::{borrow::Cow, ops::Range};

use bytes::{Buf, Bytes};
use serde_json::value::RawValue;
use tolmach_core::lenient;

use super::Fields;

/// The settings that take an integer, in every dialect. Numbers in schemas and tools' arguments stay as written.
const INTEGERS: [&str; 25] = [
    "best_of",
    "budget_tokens",
    "candidateCount",
    "candidate_count",
    "dimensions",
    "logprobs",
    "maxOutputTokens",
    "max_completion_tokens",
    "max_output_tokens",
    "max_tokens",
    "max_tokens_per_doc",
    "max_tool_calls",
    "n",
    "outputDimensionality",
    "output_compression",
    "output_dimension",
    "output_dimensionality",
    "partial_images",
    "seed",
    "thinkingBudget",
    "thinking_budget",
    "topK",
    "top_k",
    "top_logprobs",
    "top_n",
];

/// The objects, and lists of objects, that hold such settings.
const GROUPS: [&str; 11] = [
    "embedContentConfig",
    "embed_content_config",
    "generateContentRequest",
    "generate_content_request",
    "generationConfig",
    "generation_config",
    "reasoning",
    "requests",
    "thinking",
    "thinkingConfig",
    "thinking_config",
];

/// As deep as `generateContentRequest.generationConfig.thinkingConfig`. Each level reads its text again.
const MAX_DEPTH: usize = 3;

/// Drops a byte order mark, and replaces lone surrogates.
pub fn encoding(body: &mut Bytes) {
    const BOM: &[u8] = "\u{feff}".as_bytes();
    if body.starts_with(BOM) {
        body.advance(BOM.len());
    }
    if let Cow::Owned(mended) = lenient::well_formed(body) {
        *body = mended.into();
    }
}

/// Spells integer settings as integers, and says whether any changed. `fields` are slices of the body.
pub fn integers(body: &mut Bytes, fields: &[(String, Bytes)]) -> bool {
    let mut edits = Edits { body, found: Vec::new() };
    for (name, value) in fields {
        edits.field(name, value, 0);
    }
    if edits.found.is_empty() {
        return false;
    }
    *body = lenient::splice(&String::from_utf8_lossy(edits.body), edits.found).into();
    true
}

struct Edits<'a> {
    body: &'a [u8],
    found: Vec<(Range<usize>, String)>,
}

impl Edits<'_> {
    fn field(&mut self, name: &str, value: &[u8], depth: usize) {
        if INTEGERS.contains(&name) {
            let plain = str::from_utf8(value).ok().and_then(lenient::integer);
            self.found.extend(plain.map(|plain| (lenient::range_in(self.body, value), plain)));
        } else if depth < MAX_DEPTH && GROUPS.contains(&name) {
            if value.starts_with(b"[") {
                for item in serde_json::from_slice::<Vec<&RawValue>>(value).unwrap_or_default() {
                    self.group(item.get().as_bytes(), depth);
                }
            } else {
                self.group(value, depth);
            }
        }
    }

    fn group(&mut self, object: &[u8], depth: usize) {
        for (name, value) in serde_json::from_slice::<Fields>(object).unwrap_or_default().into_pairs() {
            self.field(&name, value.get().as_bytes(), depth + 1);
        }
    }
}
