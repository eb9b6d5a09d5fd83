//! `thinkingConfig`, which takes a budget or a level but never both.

use tolmach_sdk::{Events, ModelFacts, ReasoningMode, TextRequest, json::Object};

pub fn write(settings: &mut Object, request: &TextRequest, facts: &ModelFacts, out: &mut Events) {
    let effort = request.reasoning_effort.as_deref();
    let stops = effort == Some("none") && facts.reasoning == Some(ReasoningMode::Budget);
    if let Some(budget) = request.reasoning_budget.or(stops.then_some(0)) {
        if effort.is_some() && request.reasoning_budget.is_some() {
            out.warn("ignored-setting", "`reasoning_effort` was left out: this vendor takes it or a budget, not both");
        }
        let shown = budget != 0 && effort != Some("none");
        let mut thinking = settings.object("thinkingConfig");
        thinking.field("thinkingBudget", budget).field("includeThoughts", shown.then_some(true));
    } else if let Some(level) = effort.and_then(|effort| level(effort, facts, out)) {
        let shown = effort != Some("none");
        let mut thinking = settings.object("thinkingConfig");
        thinking.field("thinkingLevel", level.to_ascii_uppercase()).field("includeThoughts", shown.then_some(true));
    }
}

/// The wire's levels lack both ends of the scale. Every model has those that stand in for them.
fn level<'a>(effort: &'a str, facts: &ModelFacts, out: &mut Events) -> Option<&'a str> {
    let level = match effort {
        _ if facts.efforts.iter().flatten().any(|taken| taken == effort) => return Some(effort),
        "minimal" | "low" | "medium" | "high" | "xhigh" => return Some(effort),
        "none" => "low",
        "max" => "high",
        _ => {
            out.warn("ignored-setting", format!("this vendor has no effort `{effort}`, so it was left out"));
            return None;
        }
    };
    out.warn("changed-setting", format!("this vendor has no effort `{effort}`, so it got `{level}`"));
    Some(level)
}
