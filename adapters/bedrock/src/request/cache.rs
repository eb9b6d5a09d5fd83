//! Cache points. Converse rejects a request that has one where its model takes none.

use tolmach_sdk::*;

use super::family::Family;

/// Leaves only the hints that the model takes, each on a part that a cache point may follow.
pub fn fit(request: &mut TextRequest, model: &str, family: Family, out: &mut Events) {
    match family {
        Family::Claude(claude) if claude.version() >= (3, 7) || model.contains("claude-3-5-haiku") => {
            request.move_cache_hints(|_, part| match &part.body {
                Body::Text(_) | Body::ToolCall(_) | Body::ToolResult(_) => true,
                Body::Media(media) => media.family() == "image" || media.essence() == "application/pdf",
                Body::Reasoning(_) | Body::Custom(_) => false,
            });
        }
        Family::Nova => {
            request.tools.iter_mut().for_each(|tool| tool.cache = None);
            request.move_cache_hints(|_, part| part.text().is_some());
        }
        Family::Claude(_) | Family::Other | Family::Unknown => {
            if family == Family::Unknown && request.has_cache_hints() {
                let message = "cache hints were left out, since the id doesn't name the model: set `base_model`";
                out.warn("ignored-setting", message);
            }
            request.cache_hints().for_each(|hint| *hint = None);
        }
    }
    let keeps_for_an_hour = matches!(family, Family::Claude(claude) if claude.version() >= (4, 5));
    if !keeps_for_an_hour {
        request.cache_hints().flatten().for_each(|hint| hint.ttl_seconds = None);
    }
    request.limit_cache_hints(claude::MAX_CACHE_HINTS, out);
}
