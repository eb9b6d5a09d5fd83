//! Fitting a conversation to the model.

use tolmach_sdk::{Body, CallIds, Events, ModelFacts, Part, Role, TextRequest, ToolNames, ToolOutput, openai};

use crate::Responses;

const CALL_IDS: CallIds = CallIds { max_length: 64, ..CallIds::ANY };

impl Responses {
    pub(super) fn fit(&self, request: &mut TextRequest, facts: &ModelFacts, out: &mut Events) {
        request.rewrite_call_ids(CALL_IDS);
        request.rewrite_tool_names(ToolNames::USUAL, out);
        request.place_system(openai::later_system(facts, self.inline_system));
        let takes_hints = self.takes_hints(facts);
        request.move_cache_hints(|role, part| takes_hints && can_carry_hint(role, part));
    }

    /// Azure's dated API is not known to take them, and Claude's hints have another spelling.
    fn takes_hints(&self, facts: &ModelFacts) -> bool {
        let is_dated = self.api_version.as_ref().is_some_and(|version| version.starts_with("20"));
        self.cache_hints.unwrap_or_else(|| !is_dated && !facts.is_claude() && facts.can("cache-hints") == Some(true))
    }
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
