//! An effort or a budget, in the fields that this server has for them.

use tolmach_sdk::{Events, TextRequest, json::Object};

use crate::{OpenAi, options::ReasoningControl};

impl OpenAi {
    pub(crate) fn write_reasoning(&self, body: &mut Object, request: &TextRequest, out: &mut Events) {
        let asked = request.reasoning_effort.as_deref();
        let budget = request.reasoning_budget;
        let effort = asked.map(|asked| self.efforts.get(asked).map_or(asked, String::as_str));
        if let Some((asked, sent)) = asked.zip(effort).filter(|(asked, sent)| asked != sent) {
            out.warn("changed-setting", format!("this vendor has no reasoning effort `{asked}`, so it got `{sent}`"));
        }
        let on = effort.map(|effort| effort != "none").or(budget.map(|budget| budget > 0));
        match self.reasoning {
            ReasoningControl::Effort => _ = body.field("reasoning_effort", effort),
            ReasoningControl::Thinking => {
                if let Some(on) = on {
                    body.object("thinking").field("type", if on { "enabled" } else { "disabled" });
                    body.field("reasoning_effort", effort.filter(|_| on));
                }
            }
            ReasoningControl::EnableThinking => {
                body.field("enable_thinking", on);
                if effort.is_some_and(|effort| effort != "none") {
                    let message = "this vendor has no levels of reasoning effort, so it was only turned on";
                    out.warn("changed-setting", message);
                }
            }
            ReasoningControl::Object => {
                // The vendor takes one or the other.
                let budget = budget.filter(|_| effort != Some("none"));
                if on.is_some() {
                    body.object("reasoning")
                        .field("max_tokens", budget)
                        .field("effort", effort.filter(|_| budget.is_none()));
                }
                if effort.and(budget).is_some() {
                    out.warn("ignored-setting", "`reasoning_effort` was left out in favour of `reasoning_budget`");
                }
                return;
            }
        }
        match &self.reasoning_budget_field {
            Some(field) => _ = body.field(field, budget),
            None => out.ignore([("reasoning_budget", budget.is_some())]),
        }
    }
}
