//! An effort or a budget, in the fields of the model's maker.

use tolmach_sdk::{
    claude::{self, Reasoning, Thinking},
    json::Object,
    *,
};

/// Where among the model's own fields its effort goes, if Converse's field is not for it. A dot parts an object's name
/// from its field's.
pub fn effort_field(facts: &ModelFacts) -> Option<String> {
    facts.switch("effort_field")
}

pub fn plan(config: &Config, request: &mut TextRequest, facts: &ModelFacts, out: &mut Events) -> Result<Reasoning> {
    let is_tuned = request.reasoning_effort.is_some() || request.reasoning_budget.is_some();
    if !is_tuned && asks_for_adaptive(config, request) {
        if facts.reasoning == Some(ReasoningMode::Adaptive) {
            let thinking = Some(Thinking::adaptive(facts));
            return Ok(Reasoning { thinking, ..claude::fit(request, facts, out)? });
        }
        out.warn("ignored-setting", "this model is not known to think adaptively, so it keeps its default");
    }
    // Only Claude has budgets, so a model with no facts that is given one is taken for it.
    let thinks = matches!(facts.reasoning, Some(ReasoningMode::Adaptive | ReasoningMode::Budget));
    if facts.is_claude() || thinks || request.reasoning_budget.is_some() {
        return claude::fit(request, facts, out);
    }
    if effort_field(facts).is_some() {
        return Ok(Reasoning { effort: request.reasoning_effort.take(), ..Reasoning::default() });
    }
    if request.reasoning_effort.take_if(|effort| effort == "none").is_some() {
        out.warn("ignored-setting", "Converse can't turn this model's reasoning off");
    }
    let effort = request.reasoning_effort.as_deref().map(|effort| claude::effort_level(effort).into());
    Ok(Reasoning { effort, ..Reasoning::default() })
}

fn asks_for_adaptive(config: &Config, request: &TextRequest) -> bool {
    let is_key = |key: &str| key.strip_prefix(&config.provider_type) == Some("/thinking");
    request.extra.iter().any(|(key, value)| is_key(key) && value == r#""adaptive""#)
}

/// Writes an effort at its [`effort_field`].
pub fn write_effort(fields: &mut Object, path: &str, effort: &str) {
    match path.split_once('.') {
        Some((object, field)) => _ = fields.object(object).field(field, effort),
        None => _ = fields.field(path, effort),
    }
}
