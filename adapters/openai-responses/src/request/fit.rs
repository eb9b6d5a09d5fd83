//! Fitting a conversation to the model.

use tolmach_sdk::{Body, CallIds, Events, Part, Role, TextRequest, ToolNames, ToolOutput, openai};

use crate::Responses;

const CALL_IDS: CallIds = CallIds { max_length: 64, ..CallIds::ANY };
/// The first GPT that takes `prompt_cache_breakpoint`.
const WITH_BREAKPOINTS: (u32, u32) = (5, 6);

impl Responses {
    pub(super) fn fit(&self, request: &mut TextRequest, out: &mut Events) {
        request.rewrite_call_ids(CALL_IDS);
        request.rewrite_tool_names(ToolNames::USUAL, out);
        request.place_system(openai::later_system(request.model.as_deref(), self.inline_system));
        let takes_hints = self.takes_hints(request.model.as_deref().unwrap_or_default());
        request.move_cache_hints(|role, part| takes_hints && can_carry_hint(role, part));
    }

    /// Azure's dated API is not known to take them.
    fn takes_hints(&self, model: &str) -> bool {
        let is_dated = self.api_version.as_ref().is_some_and(|version| version.starts_with("20"));
        self.cache_hints.unwrap_or_else(|| !is_dated && gpt_version(model) >= Some(WITH_BREAKPOINTS))
    }
}

/// Reads an id such as `gpt-5.6-terra` or `gpt-6-sol`.
fn gpt_version(model: &str) -> Option<(u32, u32)> {
    let number = model.strip_prefix("gpt-")?.split('-').next()?;
    let (major, minor) = number.split_once('.').unwrap_or((number, "0"));
    // Azure writes GPT-3.5 as `gpt-35`.
    Some((major.parse().ok().filter(|&major| major != 35)?, minor.parse().ok()?))
}

/// Only input can, and the model's own items are output.
fn can_carry_hint(role: Role, part: &Part) -> bool {
    match &part.body {
        _ if role == Role::Assistant => false,
        Body::Text(text) => !text.is_empty(),
        Body::Media(_) => true,
        Body::ToolResult(result) => match result.output.last() {
            Some(ToolOutput::Media(_)) => true,
            Some(ToolOutput::Text(_)) => result.has_text(),
            Some(ToolOutput::Custom(_)) | None => false,
        },
        Body::Reasoning(_) | Body::ToolCall(_) | Body::Custom(_) => false,
    }
}
