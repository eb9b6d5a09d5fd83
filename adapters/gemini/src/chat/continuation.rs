//! An answer that takes several requests. The vendor ends each but the last with `CONTINUATION` and a token.

use tolmach_sdk::{Config, Events, Result, Usage, http::Request};

use super::request::Prompt;

/// The most further requests for one answer. By default the host allows a call 8 in all.
const MAX_CONTINUATIONS: u32 = 7;

pub struct Continuation {
    config: Config,
    prompt: Prompt,
    count: u32,
}

impl Continuation {
    pub fn new(config: Config, prompt: Prompt) -> Self {
        Self { config, prompt, count: 0 }
    }

    /// The request for the rest, unless a limit is reached or the vendor makes no progress.
    pub fn request(&mut self, token: &str, spent: &Usage, out: &mut Events) -> Result<Option<Request>> {
        let limit = self.prompt.request.max_output_tokens;
        let is_spent = limit.is_some_and(|limit| spent.output_tokens >= Some(limit.into()));
        if is_spent || self.count == MAX_CONTINUATIONS || self.prompt.continuation.as_deref() == Some(token) {
            return Ok(None);
        }
        self.count += 1;
        self.prompt.continuation = Some(token.into());
        self.prompt.request.retain_vendor_fields(&self.config.provider_type, |name| name != "continuationToken");
        self.prompt.post(&self.config, out).map(Some)
    }
}

/// Each request is counted and billed by itself.
pub fn add_usage(earlier: &Usage, latest: Usage) -> Usage {
    let sum = |earlier: Option<u64>, latest: Option<u64>| Some(latest?.saturating_add(earlier.unwrap_or(0)));
    Usage {
        input_tokens: sum(earlier.input_tokens, latest.input_tokens),
        output_tokens: sum(earlier.output_tokens, latest.output_tokens),
        cache_read_tokens: sum(earlier.cache_read_tokens, latest.cache_read_tokens),
        reasoning_tokens: sum(earlier.reasoning_tokens, latest.reasoning_tokens),
        ..latest
    }
}
