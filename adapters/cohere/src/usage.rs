//! What a call is billed for.

use serde::Deserialize;
use tolmach_sdk::{Events, Usage, json::RawValue};

/// A chat's `usage`, or the `meta` of the other jobs. Cohere declares every count as a float.
#[derive(Default, Deserialize)]
struct Meta {
    billed_units: Option<Counts>,
    /// These include Cohere's own prompt, which is free.
    tokens: Option<Counts>,
    warnings: Option<Vec<String>>,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct Counts {
    input_tokens: Option<f64>,
    text_tokens: Option<f64>,
    output_tokens: Option<f64>,
    reasoning_tokens: Option<f64>,
    search_units: Option<f64>,
}

impl Meta {
    /// Counts that can't be read don't fail an answer.
    fn read(meta: &RawValue) -> Self {
        tolmach_sdk::json::parse(meta.get()).unwrap_or_default()
    }

    fn usage(&self) -> Usage {
        let count = |count: Option<f64>| count.map(|count| count.ceil() as u64);
        let billed = self.billed_units.or(self.tokens).unwrap_or_default();
        let usage = Usage {
            input_tokens: count(billed.input_tokens.or(billed.text_tokens)),
            output_tokens: count(billed.output_tokens),
            reasoning_tokens: count(self.tokens.and_then(|tokens| tokens.reasoning_tokens))
                .min(count(billed.output_tokens)),
            ..Usage::default()
        };
        usage.with_search_units(count(billed.search_units))
    }
}

pub fn input_tokens(meta: &RawValue) -> Option<u64> {
    Meta::read(meta).usage().input_tokens
}

/// Reports the billed counts, with the vendor's whole account beside them, and its warnings.
pub fn report(raw: &RawValue, out: &mut Events) {
    let meta = Meta::read(raw);
    let mut usage = meta.usage();
    usage.extra.push(("cohere/usage".into(), raw.get().into()));
    out.usage(usage);
    for warning in meta.warnings.into_iter().flatten() {
        out.warn("vendor-warning", warning);
    }
}
