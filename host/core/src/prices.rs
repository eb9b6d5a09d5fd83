//! What a model costs.

use serde::{Deserialize, Serialize};

use crate::Usage;

/// The most in one of Cohere's search units: 100 documents of 500 tokens.
const SEARCH_UNIT_TOKENS: u64 = 50_000;
/// A write to a cache that is kept for an hour costs this many times the input, wherever such a cache is sold.
const HOUR_CACHE_FACTOR: f64 = 2.0;

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Prices {
    /// Of input.
    pub input: f64,
    /// Of output.
    pub output: f64,
    /// Read from the cache; as input if absent.
    pub cache_read: Option<f64>,
    /// Written to the cache; as input if absent.
    pub cache_write: Option<f64>,
    /// Of the input that is audio; as other input if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audio_input: Option<f64>,
    /// Of the output that is reasoning; as other output if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<f64>,
    /// US dollars for a minute of audio, for a model that is paid by that and not by tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audio_minute: Option<f64>,
    /// US dollars for one search unit, for a reranker that is paid by those and not by tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search_unit: Option<f64>,
    /// The prices for a request with a long input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub long_context: Option<PriceTier>,
}

/// The prices for all tokens of a request whose input is long.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct PriceTier {
    /// They hold for more input tokens than this, cached ones included.
    pub above_tokens: u64,
    /// Of input.
    pub input: f64,
    /// Of output.
    pub output: f64,
    /// Read from the cache; as input if absent.
    pub cache_read: Option<f64>,
    /// Written to the cache; as input if absent.
    pub cache_write: Option<f64>,
    /// Of the input that is audio; as other input if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audio_input: Option<f64>,
    /// Of the output that is reasoning; as other output if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<f64>,
}

impl Prices {
    /// The cost in US dollars, unless a count that has a price is unknown.
    pub fn cost(&self, usage: &Usage) -> Option<f64> {
        if let Some(price) = self.audio_minute {
            return Some(usage.audio_seconds? / 60.0 * price);
        }
        if let Some(price) = self.search_unit {
            // An estimate, such as a budget holds back for a call, has only tokens.
            let by_tokens = usage.input_tokens.map(|tokens| tokens.div_ceil(SEARCH_UNIT_TOKENS).max(1));
            return Some(usage.search_units.or(by_tokens)? as f64 * price);
        }
        let input = usage.input_tokens?;
        let prices = self.for_input(input);
        let read = usage.cache_read_tokens.unwrap_or(0);
        let written = usage.cache_write_tokens.unwrap_or(0);
        let written_for_hour = usage.cache_write_1h_tokens.unwrap_or(0).min(written);
        let write_price = prices.cache_write.unwrap_or(prices.input);
        let uncached = input.saturating_sub(read).saturating_sub(written);
        let audio = usage.audio_input_tokens.unwrap_or(0).min(uncached);
        let output = usage.output_tokens.or((prices.output == 0.0).then_some(0))?;
        let reasoning = usage.reasoning_tokens.unwrap_or(0).min(output);
        let priced = [
            (uncached - audio, prices.input),
            (audio, prices.audio_input.unwrap_or(prices.input)),
            (read, prices.cache_read.unwrap_or(prices.input)),
            (written - written_for_hour, write_price),
            (written_for_hour, write_price.max(prices.input * HOUR_CACHE_FACTOR)),
            (output - reasoning, prices.output),
            (reasoning, prices.reasoning.unwrap_or(prices.output)),
        ];
        Some(priced.iter().map(|&(tokens, price)| tokens as f64 * price).sum::<f64>() / 1e6)
    }

    fn for_input(&self, tokens: u64) -> Self {
        match self.long_context {
            Some(PriceTier { above_tokens, input, output, cache_read, cache_write, audio_input, reasoning })
                if tokens > above_tokens =>
            {
                Self { input, output, cache_read, cache_write, audio_input, reasoning, ..Self::default() }
            }
            _ => *self,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MILLION: u64 = 1_000_000;

    fn usage(input: u64, read: u64, output: u64, reasoning: u64) -> Usage {
        Usage {
            input_tokens: Some(input * MILLION),
            cache_read_tokens: Some(read * MILLION),
            output_tokens: Some(output * MILLION),
            reasoning_tokens: Some(reasoning * MILLION),
            ..Usage::default()
        }
    }

    #[test]
    fn a_long_input_puts_the_whole_request_in_the_tier() {
        let tier = PriceTier {
            above_tokens: 2 * MILLION,
            input: 4.0,
            output: 20.0,
            cache_read: Some(1.0),
            ..PriceTier::default()
        };
        let base = Prices { input: 2.0, output: 10.0, cache_read: Some(0.5), ..Prices::default() };
        let prices = Prices { reasoning: Some(30.0), long_context: Some(tier), ..base };
        assert_eq!(prices.cost(&usage(2, 1, 3, 1)), Some(2.0 + 0.5 + 20.0 + 30.0));
        assert_eq!(prices.cost(&usage(3, 1, 3, 1)), Some(8.0 + 1.0 + 60.0));
    }

    #[test]
    fn audio_and_an_hours_cache_cost_more_than_other_input() {
        let prices = Prices { input: 4.0, cache_write: Some(5.0), audio_input: Some(30.0), ..Prices::default() };
        let usage = Usage {
            cache_write_tokens: Some(3 * MILLION),
            cache_write_1h_tokens: Some(2 * MILLION),
            audio_input_tokens: Some(MILLION),
            ..usage(10, 0, 0, 0)
        };
        assert_eq!(prices.cost(&usage), Some(6.0 * 4.0 + 30.0 + 5.0 + 2.0 * 8.0));
    }

    #[test]
    fn a_cost_is_unknown_without_the_count_that_is_paid_for() {
        let by_time = Prices { audio_minute: Some(0.5), ..Prices::default() };
        assert_eq!(by_time.cost(&Usage { audio_seconds: Some(120.0), ..Usage::default() }), Some(1.0));
        assert_eq!(by_time.cost(&usage(1, 0, 1, 0)), None);
        let by_search = Prices { search_unit: Some(0.25), ..Prices::default() };
        assert_eq!(by_search.cost(&Usage { search_units: Some(3), ..Usage::default() }), Some(0.75));
        assert_eq!(by_search.cost(&Usage { input_tokens: Some(50_001), ..Usage::default() }), Some(0.5));
        assert_eq!(by_search.cost(&Usage::default()), None);
        let by_tokens = Prices { input: 1.0, output: 1.0, ..Prices::default() };
        assert_eq!(by_tokens.cost(&Usage { output_tokens: None, ..usage(1, 0, 1, 0) }), None);
    }
}
