//! What OpenAI's several wires share, as do the many servers that copy them. Their errors need only
//! [`VendorError`](crate::VendorError).

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{
    Error, ErrorCode, FinishReason, LaterSystem, Logprob, Media, MediaSource, Model, ModelFacts, Result, TopLogprob,
    Usage,
    http::{Page, Request},
    json::{self, DataUrl, Object, RawValue, Str},
};

/// Adds what every request to one account carries: Azure's `api-version`, and OpenAI's organisation and project.
pub fn addressed(
    request: Request,
    api_version: &Option<String>,
    organization: &Option<String>,
    project: &Option<String>,
) -> Request {
    let mut request = request.query("api-version", api_version.as_ref());
    for (name, value) in [("openai-organization", organization), ("openai-project", project)] {
        request.headers.extend(value.clone().map(|value| (name.into(), value)));
    }
    request
}

/// Where a model takes a later system message, unless the option `inline_system` says so. The chat templates of open
/// models refuse one or move it to the top, so nothing is assumed of a model with no facts.
pub fn later_system(facts: &ModelFacts, inline_system: Option<bool>) -> LaterSystem {
    match inline_system {
        Some(false) => LaterSystem::Nowhere,
        Some(true) if facts.is_claude() => LaterSystem::BeforeAnswer,
        Some(true) => LaterSystem::Anywhere,
        None => facts.later_system().unwrap_or(LaterSystem::Nowhere),
    }
}

/// Writes a field with the URL of some media, or its bytes as a `data:` URL. A vendor's own file has neither.
pub fn write_url(object: &mut Object, name: &str, media: &Media) {
    match &media.source {
        MediaSource::Bytes(bytes) => object.field(name, DataUrl(media.exact_type(), bytes)),
        MediaSource::Url(url) => object.field(name, url),
        MediaSource::Custom(_) => object,
    };
}

/// Reads the answer to `GET /models`, for [`Io::pages`](crate::http::Io::pages). It is always the only page.
pub fn model_page(body: &str) -> Result<Page<Model>> {
    // Together gives a bare list, and Ollama has `null` for one with no models.
    let bare = body.trim_start().starts_with('[');
    let entries: Option<Vec<&RawValue>> = if bare { json::parse(body)? } else { json::field(body, "data")? };
    Ok(Page { items: entries.into_iter().flatten().map(model).collect::<Result<_>>()?, next: None })
}

fn model(entry: &RawValue) -> Result<Model> {
    let entry = Loose::of(entry);
    let text = |name| entry.get::<Str>(name).map(String::from);
    let context = ["context_length", "context_window", "max_context_length", "max_model_len"];
    let output = |fields: &Loose| fields.count(&["max_completion_tokens", "max_output_tokens"]);
    Ok(Model {
        id: text("id").ok_or_else(|| Error::bad_response("the vendor listed a model with no id"))?,
        name: text("name").or_else(|| text("display_name")),
        context_tokens: entry.count(&context).or_else(|| entry.within(&["meta"]).count(&["n_ctx"])),
        max_output_tokens: output(&entry).or_else(|| output(&entry.within(&["top_provider"]))),
        ..Model::default()
    })
}

/// Reads a `usage` object of any of these wires. A count that is missing or has a strange type is unknown.
pub fn usage(usage: &RawValue) -> Usage {
    let usage = Loose::of(usage);
    let prompt = usage.within(&["prompt_tokens_details", "input_tokens_details", "input_token_details"]);
    let completion = usage.within(&["completion_tokens_details", "output_tokens_details"]);
    let cache_read = prompt
        .count(&["cached_tokens"])
        .or_else(|| usage.count(&["prompt_cache_hit_tokens", "cache_read_input_tokens", "cached_tokens"]));
    let cache_write = prompt
        .count(&["cache_write_tokens", "cache_creation_input_tokens"])
        .or_else(|| usage.count(&["cache_creation_input_tokens"]));
    let mut reasoning = completion.count(&["reasoning_tokens"]).or_else(|| usage.count(&["reasoning_tokens"]));
    let mut input = usage.count(&["prompt_tokens", "input_tokens"]);
    let mut output = usage.count(&["completion_tokens", "output_tokens"]);

    // The total shows what the two counts leave out: reasoning at xAI and Google, the cache at some gateways.
    match (usage.count(&["total_tokens"]), input, output) {
        (Some(total), Some(counted), Some(said)) if total > counted.saturating_add(said) => {
            let gap = total - counted - said;
            if reasoning != Some(gap) && gap == cache_read.unwrap_or(0).saturating_add(cache_write.unwrap_or(0)) {
                input = Some(counted + gap);
            } else {
                output = Some(said + gap);
                reasoning = reasoning.or(Some(gap));
            }
        }
        (Some(total), Some(counted), None) => output = total.checked_sub(counted),
        (Some(total), None, Some(said)) => input = total.checked_sub(said),
        _ => {}
    }
    let counted = Usage {
        input_tokens: input,
        output_tokens: output,
        cache_read_tokens: cache_read,
        cache_write_tokens: cache_write,
        reasoning_tokens: reasoning,
        audio_seconds: usage.get("seconds").or_else(|| usage.get("prompt_audio_seconds")),
        cost_usd: cost(&usage),
        extra: Vec::new(),
    };
    // Gateways to Claude pass its detail on, in one place or the other.
    let for_an_hour = |details: Loose| details.count(&["ephemeral_1h_input_tokens"]);
    let written_for_hour = for_an_hour(prompt.within(&["cache_creation_token_details"]))
        .or_else(|| for_an_hour(usage.within(&["cache_creation"])));
    counted.with_audio_input_tokens(prompt.count(&["audio_tokens"])).with_cache_write_1h_tokens(written_for_hour)
}

fn cost(usage: &Loose) -> Option<f64> {
    const TICKS_IN_A_DOLLAR: f64 = 1e10;
    // Resellers of xAI's models pass the field on as 0, whatever they charge.
    let ticks = || usage.get::<f64>("cost_in_usd_ticks").filter(|&ticks| ticks > 0.0);
    let itemised = || usage.within(&["cost"]).get("total_cost");
    usage.get("cost").or_else(itemised).or_else(|| Some(ticks()? / TICKS_IN_A_DOLLAR))
}

/// Reads a `logprobs` of any of these wires: a list of tokens, Chat's object with one, or Completions' columns. Another
/// shape gives none.
pub fn logprobs(logprobs: &RawValue) -> Vec<Logprob> {
    let object = Loose::of(logprobs);
    let Some(tokens) = object.get::<Vec<String>>("tokens") else {
        return json::parse(object.raw("content").unwrap_or(logprobs).get()).unwrap_or_default();
    };
    let chosen: Vec<Option<f64>> = object.get("token_logprobs").unwrap_or_default();
    let mut others = object.get::<Vec<Option<BTreeMap<String, f64>>>>("top_logprobs").unwrap_or_default().into_iter();
    let row = |(token, logprob): (String, Option<f64>)| {
        let others = others.next().flatten().unwrap_or_default().into_iter();
        let mut top_logprobs =
            Vec::from_iter(others.map(|(token, logprob)| TopLogprob { token, logprob, bytes: None }));
        top_logprobs.sort_by(|one, other| other.logprob.total_cmp(&one.logprob));
        Some(Logprob { token, logprob: logprob?, bytes: None, top_logprobs })
    };
    tokens.into_iter().zip(chosen).filter_map(row).collect()
}

/// Reads a `finish_reason`.
///
/// # Errors
/// `unavailable` for the words that mean that the vendor gave up.
pub fn finish_reason(word: &str) -> Result<FinishReason> {
    Ok(match word.to_ascii_lowercase().as_str() {
        "stop" | "eos" | "eos_token" | "end_turn" | "stop_sequence" => FinishReason::Stop,
        "length" | "model_length" | "max_tokens" | "max_output_tokens" | "model_context_window_exceeded" => {
            FinishReason::Length
        }
        "tool_calls" | "function_call" | "tool_use" => FinishReason::ToolCalls,
        "content_filter" | "safety" | "sensitive" | "refusal" | "guardrail_intervened" => FinishReason::ContentFilter,
        "pause_turn" => FinishReason::Paused,
        "error" | "abort" | "aborted" | "insufficient_system_resource" | "network_error" => {
            return Err(Error::new(ErrorCode::Unavailable, "the vendor gave up in mid-answer").vendor_code(word));
        }
        _ => FinishReason::Other,
    })
}

/// An object whose fields go by many names, and whose types can't be trusted.
struct Loose<'a>(json::Fields<'a>);

impl<'a> Loose<'a> {
    fn of(object: &'a RawValue) -> Self {
        Self(json::fields(object.get()).unwrap_or_default())
    }

    fn raw(&self, name: &str) -> Option<&'a RawValue> {
        self.0.iter().find(|(key, value)| &**key == name && value.get() != "null").map(|&(_, value)| value)
    }

    fn get<T: Deserialize<'a>>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.raw(name)?.get()).ok()
    }

    fn count(&self, names: &[&str]) -> Option<u64> {
        names.iter().find_map(|name| self.get::<f64>(name).filter(|&count| count >= 0.0)).map(|count| count as u64)
    }

    fn within(&self, names: &[&str]) -> Self {
        names.iter().find_map(|name| self.raw(name)).map_or(Self(Vec::new()), Self::of)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(text: &str) -> [Option<u64>; 3] {
        let usage = usage(serde_json::from_str(text).unwrap());
        [usage.input_tokens, usage.output_tokens, usage.reasoning_tokens]
    }

    #[test]
    fn the_total_settles_what_the_counts_leave_out() {
        let reasoned = r#""prompt_tokens":5,"completion_tokens":3,"completion_tokens_details":{"reasoning_tokens":2}"#;
        assert_eq!(counts(&format!(r#"{{{reasoned},"total_tokens":8}}"#)), [Some(5), Some(3), Some(2)]);
        assert_eq!(counts(&format!(r#"{{{reasoned},"total_tokens":10}}"#)), [Some(5), Some(5), Some(2)]);
        let cached = r#"{"prompt_tokens":5,"completion_tokens":3,"cache_read_input_tokens":90,"total_tokens":98}"#;
        assert_eq!(counts(cached), [Some(95), Some(3), None]);
        assert_eq!(counts(r#"{"input_tokens":5.0,"total_tokens":5}"#), [Some(5), Some(0), None]);
    }

    #[test]
    fn a_strange_count_is_unknown() {
        assert_eq!(counts(r#"{"prompt_tokens":-1,"completion_tokens":"3","completion_tokens_details":[]}"#), [None; 3]);
    }

    #[test]
    fn models_come_in_any_wrapping_but_an_errors() {
        let entry = r#"{"id":"a","context_length":8,"top_provider":{"max_completion_tokens":4}}"#;
        let expected =
            Model { id: "a".into(), context_tokens: Some(8), max_output_tokens: Some(4), ..Model::default() };
        for body in [format!("[{entry}]"), format!(r#"{{"data":[{entry}]}}"#)] {
            assert_eq!(model_page(&body).unwrap().items, std::slice::from_ref(&expected));
        }
        assert!(model_page(r#"{"data":null}"#).unwrap().items.is_empty());
        assert_eq!(model_page(r#"{"error":{"code":"invalid_api_key"}}"#).unwrap_err().code, ErrorCode::Auth);
        assert_eq!(model_page("{}").unwrap_err().code, ErrorCode::BadResponse);
    }
}
