//! Token counts. The dialect requires their details, so an unknown one reads 0.

use serde::Serialize;
use tolmach_core::{Body, Usage, Warning};

use crate::{openai::token_counts, reply::Turn, write::record};

pub fn counts(usage: &Usage) -> Option<impl Serialize> {
    let read = usage.cache_read_tokens.unwrap_or(0);
    let written = usage.cache_write_tokens.unwrap_or(0);
    Some(record! {
        ..token_counts(usage)?,
        "input_tokens_details": record! { "cached_tokens": read, "cache_write_tokens": written },
        "output_tokens_details": record! { "reasoning_tokens": usage.reasoning_tokens.unwrap_or(0) },
    })
}

/// Names each 0 of [`counts`] that may be wrong.
pub fn warn_of_unknown(turn: &mut Turn) {
    let usage = &turn.answer.usage;
    if token_counts(usage).is_none() {
        return;
    }
    let reasoned = turn.parts().iter().any(|part| matches!(part.body, Body::Reasoning(_)));
    let unknown = [
        ("`cached_tokens`", usage.cache_read_tokens.is_none()),
        // A vendor that counts what its cache gave, and not what it took, has no separate price for that.
        ("`cache_write_tokens`", usage.cache_write_tokens.is_none() && usage.cache_read_tokens.is_none()),
        ("`reasoning_tokens`", usage.reasoning_tokens.is_none() && reasoned),
    ];
    let names: Vec<_> = unknown.into_iter().filter_map(|(name, unknown)| unknown.then_some(name)).collect();
    if !names.is_empty() {
        let message = format!("0 stands for a count that the provider did not give: {}", names.join(", "));
        turn.answer.warnings.push(Warning::new("unknown-count", message));
    }
}
