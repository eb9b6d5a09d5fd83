//! From LiteLLM's prices to ours. A model that is paid in a way that ours can't express gets none.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Entry;

/// Usage doesn't tell these tokens from those of text.
const OTHER_OUTPUTS: [&str; 3] =
    ["output_cost_per_audio_token", "output_cost_per_image_token", "output_cost_per_image"];

pub fn of(entry: &Entry, mode: &str) -> Option<Value> {
    match mode {
        "audio_transcription" => {
            let second = entry.get("input_cost_per_second")?.as_f64().filter(|&price| price > 0.0)?;
            Some(json!({"input": 0, "output": 0, "audio_minute": rounded(second * 60.0)}))
        }
        "rerank" if price(entry, "input_cost_per_query").is_some() => {
            Some(json!({"input": 0, "output": 0, "search_unit": entry["input_cost_per_query"]}))
        }
        "embedding" | "rerank" => Some(json!({"input": price(entry, "input_cost_per_token")?, "output": 0})),
        "chat" | "responses" if OTHER_OUTPUTS.iter().all(|field| price(entry, field).is_none()) => {
            match entry.get("tiered_pricing") {
                Some(tiers) => by_ranges(tiers.as_array()?),
                None => by_suffixes(entry),
            }
        }
        _ => None,
    }
}

fn by_ranges(tiers: &[Value]) -> Option<Value> {
    let mut prices = tokens(tiers.first()?.as_object()?, "")?;
    match &tiers[1..] {
        [] => {}
        [long] => prices["long_context"] = tier(long.as_object()?, "", long["range"][0].as_f64()? as u64)?,
        _ => return None,
    }
    Some(prices)
}

/// A tier's fields end in something like `_above_272k_tokens`.
fn by_suffixes(entry: &Entry) -> Option<Value> {
    let threshold =
        |key: &String| key.strip_prefix("input_cost_per_token_above_")?.strip_suffix("k_tokens")?.parse().ok();
    let thresholds: BTreeSet<u64> = entry.keys().filter_map(threshold).collect();
    let mut prices = tokens(entry, "")?;
    match Vec::from_iter(thresholds)[..] {
        [] => {}
        [thousands] => prices["long_context"] = tier(entry, &format!("_above_{thousands}k_tokens"), thousands * 1000)?,
        _ => return None,
    }
    Some(prices)
}

fn tier(entry: &Entry, suffix: &str, above_tokens: u64) -> Option<Value> {
    let mut prices = tokens(entry, suffix)?;
    prices["above_tokens"] = json!(above_tokens);
    Some(prices)
}

fn tokens(entry: &Entry, suffix: &str) -> Option<Value> {
    let reasoning = price(entry, &format!("output_cost_per_reasoning_token{suffix}"));
    let audio = price(entry, &format!("input_cost_per_audio_token{suffix}"));
    let audio = audio.or_else(|| price(entry, "input_cost_per_audio_token"));
    let price = |field| price(entry, &format!("{field}{suffix}")).or_else(|| price(entry, field));
    Some(json!({
        "input": price("input_cost_per_token")?,
        "output": price("output_cost_per_token")?,
        "reasoning": reasoning.filter(|_| reasoning != price("output_cost_per_token")),
        "audio_input": audio.filter(|_| audio > price("input_cost_per_token")),
        "cache_read": price("cache_read_input_token_cost"),
        "cache_write": price("cache_creation_input_token_cost"),
    }))
}

/// For a million tokens. The table has 0 both for what is free and for what it doesn't know.
fn price(entry: &Entry, field: &str) -> Option<f64> {
    Some(rounded(entry.get(field)?.as_f64().filter(|&price| price > 0.0)? * 1e6))
}

fn rounded(price: f64) -> f64 {
    (price * 1e8).round() / 1e8
}

#[cfg(test)]
mod tests {
    use super::{super::without_nulls, *};

    fn prices(more: Value) -> Option<Value> {
        let mut entry = json!({"input_cost_per_token": 2e-6, "output_cost_per_token": 1e-5}).as_object()?.clone();
        entry.extend(more.as_object()?.clone());
        of(&entry, "chat").map(without_nulls)
    }

    #[test]
    fn one_tier_is_kept_and_what_cannot_be_said_has_no_price() {
        let tier = json!({"above_tokens": 200_000, "input": 4.0, "output": 10.0});
        let expected = json!({"input": 2.0, "output": 10.0, "long_context": tier});
        assert_eq!(prices(json!({"input_cost_per_token_above_200k_tokens": 4e-6})), Some(expected));
        let two =
            json!({"input_cost_per_token_above_32k_tokens": 3e-6, "input_cost_per_token_above_200k_tokens": 4e-6});
        for more in [two, json!({"output_cost_per_image_token": 3e-5}), json!({"input_cost_per_token": 0})] {
            assert_eq!(prices(more), None);
        }
    }
}
