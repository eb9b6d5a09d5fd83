//! Fitting a request to one server.

use std::mem;

use tolmach_sdk::{Body, Events, ModelFacts, Part, Role, TextRequest, ToolChoice, ToolKind, ToolNames, claude, openai};

use crate::OpenAi;

/// The tuning values that the `ignore` option can name.
pub const SETTINGS: [&str; 6] = ["temperature", "top_p", "stop", "seed", "parallel_tool_calls", "reasoning_effort"];

impl OpenAi {
    /// Takes out of a request what this server would reject or ignore.
    pub(super) fn fit(&self, request: &mut TextRequest, facts: &ModelFacts, out: &mut Events) {
        request.prefill.take_if(|prefill| prefill.is_empty());
        request.rewrite_call_ids(self.call_ids.into());
        request.rewrite_tool_names(ToolNames::USUAL, out);
        request.place_system(openai::later_system(facts, self.inline_system));
        if let (Some(ToolChoice::Named(name)), Some(false)) = (&request.tool_choice, self.named_tool_choice) {
            request.tools.retain(|tool| matches!(&tool.kind, ToolKind::Function(function) if function.name == *name));
            request.tool_choice = Some(ToolChoice::Required);
        }
        if self.cache_hints {
            request.move_cache_hints(can_carry_hint);
            request.limit_cache_hints(claude::MAX_CACHE_HINTS, out);
        } else {
            // Other servers cache by themselves or not at all, so a hint that isn't sent loses nothing.
            request.cache_hints().for_each(|hint| *hint = None);
        }
        for setting in &self.ignore {
            let was_set = match setting.as_str() {
                "temperature" => request.temperature.take().is_some(),
                "top_p" => request.top_p.take().is_some(),
                "stop" => !mem::take(&mut request.stop).is_empty(),
                "seed" => request.seed.take().is_some(),
                "parallel_tool_calls" => request.parallel_tool_calls.take().is_some(),
                "reasoning_effort" => request.reasoning_effort.take().is_some(),
                _ => false,
            };
            out.ignore([(setting.as_str(), was_set)]);
        }
    }
}

/// Claude refuses a mark on text that is blank.
fn can_carry_hint(role: Role, part: &Part) -> bool {
    match &part.body {
        Body::Text(text) => !text.trim_start().is_empty(),
        Body::Media(_) => role != Role::Assistant,
        Body::ToolCall(_) => role == Role::Assistant,
        Body::ToolResult(result) => result.has_text(),
        Body::Reasoning(_) | Body::Custom(_) => false,
    }
}
