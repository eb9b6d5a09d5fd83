//! How Claude's settings are spelled, which is alike on every wire that serves it.

#[cfg(test)]
mod tests;
mod thinking;

pub use thinking::{Reasoning, Thinking, effort_level};

use crate::{CacheHint, Error, Events, ModelFacts, Result, TextRequest, json::Object};

/// The most cache hints in one request.
pub const MAX_CACHE_HINTS: usize = 4;

/// What stands before redacted reasoning in a replay. Any other replay is a signature, and base64 has no colon.
pub const REDACTED: &str = "redacted:";

/// Decides how a request's reasoning is spelled. The host has fitted its settings to a model of a known family, and
/// any other gets only what the wire allows.
///
/// # Errors
/// `unsupported` for a prefill that the model would reject.
pub fn fit(request: &mut TextRequest, facts: &ModelFacts, out: &mut Events) -> Result<Reasoning> {
    if request.prefill.is_some() && facts.can("prefill") == Some(false) {
        return Err(Error::unsupported("this model takes no prefill"));
    }
    let reasoning = Reasoning::plan(request, facts, out);
    if !facts.is_claude() {
        if reasoning.is_on() {
            drop_sampling(request, "it can't be set while the model reasons", out);
        }
        cap_temperature(request, out);
    }
    Ok(reasoning)
}

/// Takes out `temperature` and `top_p`, with a warning that gives the reason.
pub fn drop_sampling(request: &mut TextRequest, reason: &str, out: &mut Events) {
    let top_k = request.take_sampling().top_k.map(f64::from);
    for (name, value) in
        [("temperature", request.temperature.take()), ("top_p", request.top_p.take()), ("top_k", top_k)]
    {
        if value.is_some() {
            out.warn("ignored-setting", format!("`{name}` was left out: {reason}"));
        }
    }
}

/// Lowers a temperature from OpenAI's range, which runs to 2.
fn cap_temperature(request: &mut TextRequest, out: &mut Events) {
    if let Some(temperature) = request.temperature.as_mut().filter(|temperature| **temperature > 1.0) {
        *temperature = 1.0;
        out.warn("changed-setting", "`temperature` was lowered to 1, this vendor's highest");
    }
}

/// The `ttl` for a hint, if the default of five minutes is too short.
pub fn cache_ttl(hint: CacheHint) -> Option<&'static str> {
    hint.ttl_seconds.is_some_and(|seconds| seconds > 300).then_some("1h")
}

/// Writes the `cache_control` field for a hint, if there is one.
pub fn cache_control(owner: &mut Object, hint: Option<CacheHint>) {
    if let Some(hint) = hint {
        owner.object("cache_control").field("type", "ephemeral").field("ttl", cache_ttl(hint));
    }
}
