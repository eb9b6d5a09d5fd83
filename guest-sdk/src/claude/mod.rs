//! The rules of Anthropic's models, which hold on every wire that serves them.

#[cfg(test)]
mod tests;
mod thinking;

pub use thinking::{Reasoning, Thinking, effort_level};

use crate::{CacheHint, Error, Events, LaterSystem, Result, TextRequest, json::Object};

/// The most cache hints in one request.
pub const MAX_CACHE_HINTS: usize = 4;

/// What stands before redacted reasoning in a replay. Any other replay is a signature, and base64 has no colon.
pub const REDACTED: &str = "redacted:";

/// A Claude model, as far as its id tells. Nothing is assumed of an id that doesn't tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claude {
    version: (u8, u8),
    always_thinks: bool,
    takes_later_system: bool,
}

impl Claude {
    /// Reads an id such as `claude-3-7-sonnet@20250219` or `us.anthropic.claude-opus-4-5-20251101-v1:0`.
    pub fn named(id: &str) -> Option<Self> {
        let (_, name) = id.rsplit_once("claude-")?;
        // A date is too large to pass for a minor version.
        let mut numbers =
            name.split(['-', '.', '@', ':', '[']).map(|word| word.parse().ok()).skip_while(Option::is_none);
        let version = (numbers.next()??, numbers.next().flatten().unwrap_or(0));
        let is = |line| name.starts_with(line);
        let always_thinks = is("fable") || is("mythos") || (is("opus") && version >= (5, 5));
        // Sonnet 5 accepts such a message and ignores it. Sonnet and Haiku 5.5 follow the user's text better.
        let takes_later_system = is("fable") || is("mythos") || (is("opus") && version >= (4, 8)) || version >= (5, 6);
        Some(Self { version, always_thinks, takes_later_system })
    }

    /// Its major and minor version.
    pub fn version(self) -> (u8, u8) {
        self.version
    }

    /// Where it follows a later system message, on a wire that has them.
    pub fn later_system(self) -> LaterSystem {
        if self.takes_later_system { LaterSystem::BeforeAnswer } else { LaterSystem::Nowhere }
    }

    /// Whether it continues an answer that the caller began.
    pub fn takes_prefill(self) -> bool {
        self.version < (4, 6)
    }

    /// Whether it refuses `temperature`, `top_p` and `top_k`.
    pub fn refuses_sampling(self) -> bool {
        self.version >= (4, 7)
    }

    /// Whether it decides for itself how much to reason, and refuses a budget.
    pub fn refuses_budget(self) -> bool {
        self.version >= (4, 7)
    }

    /// An output limit that the model accepts and that few answers reach.
    pub fn ample_output(self) -> u32 {
        match self.version {
            (..=2, _) | (3, ..=4) => 4096,
            (3, ..=6) => 8192,
            _ => 32_000,
        }
    }
}

/// Fits a request's prefill and sampling to its model, and decides how it is to reason.
///
/// # Errors
/// `unsupported` for a prefill that the model would reject.
pub fn fit(request: &mut TextRequest, model: Option<Claude>, out: &mut Events) -> Result<Reasoning> {
    if request.prefill.is_some() && model.is_some_and(|model| !model.takes_prefill()) {
        return Err(Error::unsupported("Claude models from 4.6 on take no prefill"));
    }
    let reasoning = Reasoning::plan(request, model, out);
    let since = |version| model.is_some_and(|model| model.version >= version);
    if model.is_some_and(Claude::refuses_sampling) {
        drop_sampling(request, "Claude models from 4.7 on refuse it", out);
    } else if matches!(reasoning.thinking, Some(Thinking::Adaptive { .. } | Thinking::Budget(_))) {
        drop_sampling(request, "it can't be set while the model reasons", out);
    } else if since((4, 1)) && request.temperature.is_some() && request.top_p.take().is_some() {
        out.warn("ignored-setting", "`top_p` was left out: this model refuses it beside `temperature`");
    }
    cap_temperature(request, out);
    Ok(reasoning)
}

/// Takes out `temperature` and `top_p`, with a warning that gives the reason.
pub fn drop_sampling(request: &mut TextRequest, reason: &str, out: &mut Events) {
    for (name, value) in [("temperature", request.temperature.take()), ("top_p", request.top_p.take())] {
        if value.is_some() {
            out.warn("ignored-setting", format!("`{name}` was left out: {reason}"));
        }
    }
}

/// Lowers a temperature from OpenAI's range, which runs to 2.
pub fn cap_temperature(request: &mut TextRequest, out: &mut Events) {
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
