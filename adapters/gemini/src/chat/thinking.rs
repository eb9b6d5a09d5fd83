//! `thinkingConfig`, which takes a budget or a level but never both.

use tolmach_sdk::{Events, TextRequest, json::Object};

use crate::models::ModelName;

pub fn write(settings: &mut Object, request: &TextRequest, model: ModelName, out: &mut Events) {
    let (budget, level) = match (request.reasoning_budget, request.reasoning_effort.as_deref()) {
        (Some(budget), effort) => {
            if effort.is_some() {
                let message = "`reasoning_effort` was left out: this vendor takes it or a budget, not both";
                out.warn("ignored-setting", message);
            }
            (Some(budget), None)
        }
        (None, Some(asked)) => {
            let Some((effort, budget, level)) = nearest(asked, model) else {
                return out.warn("ignored-setting", format!("this vendor has no effort `{asked}`, so it was left out"));
            };
            if effort != asked {
                out.warn("changed-setting", format!("`{}` has no effort `{asked}`, so it got `{effort}`", model.0));
            }
            if model.is_before_gemini_3() { (Some(budget), None) } else { (None, Some(level)) }
        }
        (None, None) => return,
    };
    let shown = budget != Some(0) && request.reasoning_effort.as_deref() != Some("none");
    let mut thinking = settings.object("thinkingConfig");
    thinking
        .field("thinkingBudget", budget)
        .field("thinkingLevel", level)
        .field("includeThoughts", shown.then_some(true));
}

/// The nearest effort that the model has, with the budget and the level that stand for it.
fn nearest(effort: &str, model: ModelName) -> Option<(&'static str, u32, &'static str)> {
    Some(match effort {
        "none" | "minimal" if model.is_pro() => ("low", 1024, "LOW"),
        "none" if model.is_before_gemini_3() => ("none", 0, "MINIMAL"),
        "none" | "minimal" => ("minimal", 512, "MINIMAL"),
        "low" => ("low", 1024, "LOW"),
        "medium" => ("medium", 8192, "MEDIUM"),
        "high" => ("high", 24576, "HIGH"),
        "xhigh" | "max" => ("xhigh", 24576, "XHIGH"),
        _ => return None,
    })
}
