//! How a request ended, as the log, the metrics and the traces tell it.
//!
//! None of them gets an error's message, since vendors quote prompts in theirs.

use std::{collections::BTreeSet, time::Duration};

use tolmach_core::{Answer, Attempt, Error, Usage, Warning};

use crate::endpoint::Endpoint;

/// The most bytes of a name that a client or a vendor chose.
const MAX_NAME_BYTES: usize = 128;

const MAX_WARNING_CODES: usize = 8;

pub struct Summary<'a> {
    pub id: &'a str,
    /// The name of the client's key.
    pub key: Option<&'a str>,
    pub endpoint: Endpoint,
    /// As the client named it.
    pub model: Option<&'a str>,
    pub status: u16,
    pub outcome: &'static str,
    pub elapsed: Duration,
    pub first_content: Option<Duration>,
    pub is_stream: bool,
    /// If any answered, it is the last.
    pub attempts: &'a [Attempt],
    pub answer: Option<&'a Answer>,
    pub error: Option<&'a Error>,
}

impl Summary<'_> {
    /// The cost of all attempts whose cost is known.
    pub fn cost_usd(&self) -> Option<f64> {
        self.attempts.iter().filter_map(|attempt| attempt.cost_usd).reduce(|sum, cost| sum + cost).map(rounded)
    }

    /// The provider whose answer the client got, or began to get.
    pub fn answering_provider(&self) -> Option<&str> {
        self.answer.map(|answer| answer.provider.as_str()).filter(|name| !name.is_empty())
    }

    /// The model that answered: as its vendor names it, or else as it was asked for.
    pub fn response_model(&self) -> Option<&str> {
        self.answering_provider()?;
        let named = self.answer?.model.as_deref().and_then(plain);
        named.or_else(|| plain(self.attempts.last()?.model.as_deref()?))
    }

    pub fn log(&self, trace_id: Option<&str>) {
        let Self { attempts, answer, error, .. } = *self;
        let estimated = attempts.iter().any(|attempt| attempt.estimated);
        let usage = if estimated {
            attempts.iter().map(|attempt| attempt.usage).fold(Usage::default(), Usage::plus)
        } else {
            answer.map_or_else(Usage::default, |answer| answer.usage)
        };
        tracing::info!(
            target: "tolmach_server::request",
            id = self.id,
            trace_id,
            key = self.key,
            endpoint = self.endpoint.label(),
            model = self.model,
            provider = self.answering_provider().or(attempts.last().map(|attempt| attempt.provider.as_str())),
            response_model = self.response_model(),
            status = self.status,
            outcome = self.outcome,
            error = error.map(|error| error.code.as_str()),
            vendor_status = error.and_then(|error| error.http_status),
            vendor_request_id = error.and_then(|error| error.request_id.as_deref()).map(shortened),
            attempts = (attempts.len() > 1).then_some(attempts.len()),
            ms = self.elapsed.as_millis() as u64,
            first_token_ms = self.first_content.map(|time| time.as_millis() as u64),
            input_tokens = usage.input_tokens,
            output_tokens = usage.output_tokens,
            cache_read_tokens = usage.cache_read_tokens,
            cache_write_tokens = usage.cache_write_tokens,
            reasoning_tokens = usage.reasoning_tokens,
            audio_seconds = usage.audio_seconds,
            cost_usd = self.cost_usd(),
            estimated = estimated.then_some(true),
            warnings = answer.map(|answer| answer.warnings.len()).filter(|count| *count > 0),
            warning_codes = answer.and_then(|answer| warning_codes(&answer.warnings)),
        );
    }
}

/// Dollars without the noise that adding floats leaves in the last digits.
pub fn rounded(usd: f64) -> f64 {
    (usd * 1e12).round() / 1e12
}

pub fn shortened(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME_BYTES)]
}

/// A name or an id that a client or a vendor chose, unless it could be a sentence.
pub fn plain(name: &str) -> Option<&str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.:/@+=[]".contains(&byte);
    ((1..=MAX_NAME_BYTES).contains(&name.len()) && name.bytes().all(is_plain)).then_some(name)
}

/// Agents don't show warnings, so the log names them. An adapter chooses its codes, so only plain words are kept.
fn warning_codes(warnings: &[Warning]) -> Option<String> {
    let is_word = |code: &&str| code.len() <= 32 && code.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    let codes = warnings.iter().map(|warning| Some(warning.code.as_str()).filter(is_word).unwrap_or("other"));
    let codes: Vec<_> = codes.collect::<BTreeSet<_>>().into_iter().take(MAX_WARNING_CODES).collect();
    (!codes.is_empty()).then(|| codes.join(","))
}
