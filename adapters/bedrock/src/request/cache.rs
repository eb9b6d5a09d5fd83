//! Cache points. Converse rejects a request that has one where its model takes none.

use tolmach_sdk::*;

/// Leaves only the hints that the model takes, each on a part that a cache point may follow.
pub fn fit(request: &mut TextRequest, facts: &ModelFacts, out: &mut Events) {
    match facts.can("cache-hints") {
        Some(true) if facts.switch("cache_only_text") == Some(true) => {
            request.tools.iter_mut().for_each(|tool| tool.cache = None);
            request.move_cache_hints(|_, part| part.text().is_some());
        }
        Some(true) => {
            request.move_cache_hints(|_, part| match &part.body {
                Body::Text(_) | Body::ToolCall(_) | Body::ToolResult(_) => true,
                Body::Media(media) => media.family() == "image" || media.essence() == "application/pdf",
                Body::Reasoning(_) | Body::Custom(_) => false,
            });
        }
        takes_hints => {
            if takes_hints.is_none() && request.has_cache_hints() {
                let message = "cache hints were left out, since the model is not known to take them: set `base_model`";
                out.warn("ignored-setting", message);
            }
            request.cache_hints().for_each(|hint| *hint = None);
        }
    }
    if facts.switch("hour_cache") != Some(true) {
        request.cache_hints().flatten().for_each(|hint| hint.ttl_seconds = None);
    }
    request.limit_cache_hints(claude::MAX_CACHE_HINTS, out);
}
