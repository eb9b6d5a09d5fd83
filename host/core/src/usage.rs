//! What a call consumed.

use serde::{Deserialize, Serialize};

/// What a call consumed. An absent count is unknown, not 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Usage {
    /// Includes cache reads and writes.
    pub input_tokens: Option<u64>,
    /// Includes reasoning.
    pub output_tokens: Option<u64>,
    /// The part of the input that came from the vendor's cache.
    pub cache_read_tokens: Option<u64>,
    /// The part of the input that went into the vendor's cache.
    pub cache_write_tokens: Option<u64>,
    /// The part of those writes that is kept for an hour.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_write_1h_tokens: Option<u64>,
    /// The part of the input that was audio, and did not come from the cache.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audio_input_tokens: Option<u64>,
    /// The part of the output that was reasoning.
    pub reasoning_tokens: Option<u64>,
    /// The length of the audio.
    pub audio_seconds: Option<f64>,
    /// The searches that a reranker bills in place of tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search_units: Option<u64>,
    /// The cost as the vendor reports it, in US dollars.
    pub cost_usd: Option<f64>,
}

impl Usage {
    /// These totals, with the unknown ones taken from an earlier report.
    #[must_use]
    pub fn or(self, earlier: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.or(earlier.input_tokens),
            output_tokens: self.output_tokens.or(earlier.output_tokens),
            cache_read_tokens: self.cache_read_tokens.or(earlier.cache_read_tokens),
            cache_write_tokens: self.cache_write_tokens.or(earlier.cache_write_tokens),
            cache_write_1h_tokens: self.cache_write_1h_tokens.or(earlier.cache_write_1h_tokens),
            audio_input_tokens: self.audio_input_tokens.or(earlier.audio_input_tokens),
            reasoning_tokens: self.reasoning_tokens.or(earlier.reasoning_tokens),
            audio_seconds: self.audio_seconds.or(earlier.audio_seconds),
            search_units: self.search_units.or(earlier.search_units),
            cost_usd: self.cost_usd.or(earlier.cost_usd),
        }
    }

    /// The sum of two calls' totals. A count is unknown only if it is in both.
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        let count = |a: Option<u64>, b: Option<u64>| a.into_iter().chain(b).reduce(u64::saturating_add);
        let amount = |a: Option<f64>, b: Option<f64>| a.into_iter().chain(b).reduce(|a, b| a + b);
        Self {
            input_tokens: count(self.input_tokens, other.input_tokens),
            output_tokens: count(self.output_tokens, other.output_tokens),
            cache_read_tokens: count(self.cache_read_tokens, other.cache_read_tokens),
            cache_write_tokens: count(self.cache_write_tokens, other.cache_write_tokens),
            cache_write_1h_tokens: count(self.cache_write_1h_tokens, other.cache_write_1h_tokens),
            audio_input_tokens: count(self.audio_input_tokens, other.audio_input_tokens),
            reasoning_tokens: count(self.reasoning_tokens, other.reasoning_tokens),
            audio_seconds: amount(self.audio_seconds, other.audio_seconds),
            search_units: count(self.search_units, other.search_units),
            cost_usd: amount(self.cost_usd, other.cost_usd),
        }
    }

    /// Input and output together, if both are known.
    pub fn total_tokens(&self) -> Option<u64> {
        Some(self.input_tokens?.saturating_add(self.output_tokens?))
    }
}
