//! The headers of a vendor's response that a client of the same wire gets.

use http::HeaderMap;
use tolmach_core::RelayedHead;

/// None of these names the account, or makes a browser or a proxy do anything.
const NAMES: [&str; 7] = [
    "openai-model",
    "openai-processing-ms",
    "openai-version",
    "request-id",
    "x-codex-turn-state",
    "x-reasoning-included",
    "x-request-id",
];
const PREFIXES: [&str; 4] = ["anthropic-fast-", "anthropic-priority-", "anthropic-ratelimit-", "x-ratelimit-"];

/// Proxies refuse a head of more than 4 KiB or so. Anthropic's rate limits take about 800 bytes.
const MAX_BYTES: usize = 2048;

/// Picks them from headers that have been scrubbed.
pub fn head(headers: &HeaderMap) -> RelayedHead {
    let mut head = RelayedHead::default();
    let mut room = MAX_BYTES;
    for (name, value) in headers {
        let name = name.as_str();
        if (NAMES.contains(&name) || PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
            && let Ok(value) = value.to_str()
            && let Some(left) = room.checked_sub(name.len() + value.len())
        {
            room = left;
            head.headers.push((name.into(), value.into()));
        }
    }
    head
}
