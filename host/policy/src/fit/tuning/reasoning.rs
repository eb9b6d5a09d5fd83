//! The effort and the budget.

use tolmach_core::{ModelFacts, ReasoningMode, Refused, Setting};

use super::{Thinking, Tuning, Wire, output::saturated};
use crate::fit::Fitted;

/// The scale, lowest first.
pub const EFFORTS: [&str; 7] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];
/// The budget that stands for each effort.
const BUDGETS: [(&str, u32); 6] =
    [("minimal", 512), ("low", 2048), ("medium", 8192), ("high", 16_384), ("xhigh", 24_576), ("max", 27_904)];
/// In `supports`, for a model that reasons on a budget and takes an effort too.
const EFFORT_WITH_BUDGET: &str = "effort-with-budget";

impl Tuning {
    pub fn fit_reasoning(&mut self, facts: &ModelFacts, fitted: &mut Fitted) {
        if self.effort.is_none() && self.thinking.is_none() {
            return;
        }
        if facts.reasoning == Some(ReasoningMode::None) {
            return self.leave_out_reasoning(fitted);
        }
        if self.asks_to_reason() == Some(false) && facts.can_stop_reasoning() == Some(false) {
            return self.reason_least(facts, fitted);
        }
        self.budget_as_effort(facts, fitted);
        self.fit_effort(facts, fitted);
        // Servers of OpenAI's wires take an effort for any model, and choose the budget themselves.
        if facts.reasoning == Some(ReasoningMode::Budget) && !matches!(self.wire, Some(Wire::Chat | Wire::Responses)) {
            self.effort_as_budget(facts, fitted);
        }
        self.fit_budget(facts, fitted);
    }

    fn leave_out_reasoning(&mut self, fitted: &mut Fitted) {
        // Every model takes Messages' way of saying that it is off.
        let may_be_off = self.is_verbatim && self.wire == Some(Wire::Messages);
        let thinking = self.thinking.take_if(|thinking| !(may_be_off && *thinking == Thinking::Off));
        if self.effort.take().is_some() {
            fitted.left_out("reasoning_effort", "the model doesn't reason");
        }
        if thinking.is_some() {
            fitted.left_out("reasoning_budget", "the model doesn't reason");
        }
    }

    fn reason_least(&mut self, facts: &ModelFacts, fitted: &mut Fitted) {
        let efforts = facts.efforts.as_deref().unwrap_or_default();
        self.thinking = None;
        self.effort = nearest_effort("minimal", efforts).map(Into::into);
        let Some(least) = &self.effort else {
            return fitted.left_out("reasoning_effort", "the model can't stop reasoning");
        };
        fitted.changed(format!("the model can't stop reasoning, so its effort was set to `{least}`"));
        self.fit_reasoning(facts, fitted);
    }

    fn budget_as_effort(&mut self, facts: &ModelFacts, fitted: &mut Fitted) {
        let Some(Thinking::Budget(budget)) = self.thinking else { return };
        let prefers_effort = facts.reasoning == Some(ReasoningMode::Effort) && !self.is_verbatim;
        if !prefers_effort && facts.refused(Setting::ReasoningBudget) == Refused::Never {
            return;
        }
        self.thinking = (self.is_verbatim && self.wire == Some(Wire::Messages)).then_some(Thinking::Adaptive);
        if self.effort.is_some() {
            return fitted.left_out("reasoning_budget", "the model takes only the effort");
        }
        // The efforts beyond these cost much more, so only the caller's own word gets them.
        let mut usual = BUDGETS.iter().skip(1).take(2);
        let effort = usual.find(|(_, tokens)| budget <= *tokens).map_or("high", |(effort, _)| effort);
        let effort = match &facts.efforts {
            Some(efforts) => nearest_effort(effort, efforts),
            None => facts.reasoning.map(|_| effort),
        };
        match effort {
            Some(effort) => {
                fitted.changed(format!("the model takes no reasoning budget, so it got the effort `{effort}`"))
            }
            None => fitted.left_out("reasoning_budget", "the model doesn't take it"),
        }
        self.effort = effort.map(Into::into);
    }

    fn fit_effort(&mut self, facts: &ModelFacts, fitted: &mut Fitted) {
        if self.wire == Some(Wire::Converse) && facts.efforts.is_none() && self.effort.as_deref() == Some("minimal") {
            self.effort = Some("low".into());
            return fitted.changed("Converse has no reasoning effort `minimal`, so the model got `low`".into());
        }
        let (Some(asked), Some(efforts)) = (&self.effort, &facts.efforts) else { return };
        // A word that is not on the scale may be the vendor's own.
        if efforts.contains(asked) || !(efforts.is_empty() || EFFORTS.contains(&asked.as_str())) {
            return;
        }
        let nearest = nearest_effort(asked, efforts);
        match nearest {
            Some(sent) => fitted.changed(format!("the model has no reasoning effort `{asked}`, so it got `{sent}`")),
            None => fitted.left_out("reasoning_effort", "the model doesn't take it"),
        }
        self.effort = nearest.map(Into::into);
    }

    fn effort_as_budget(&mut self, facts: &ModelFacts, fitted: &mut Fitted) {
        let decides_itself = self.thinking == Some(Thinking::Adaptive) && self.wire == Some(Wire::Gemini);
        let has_budget = matches!(self.thinking, Some(Thinking::Budget(_))) || decides_itself;
        let keeps_effort = facts.supports.get(EFFORT_WITH_BUDGET) == Some(&true);
        if has_budget || self.asks_to_reason() != Some(true) {
            if self.effort.take_if(|effort| !keeps_effort && effort != "none").is_some() {
                fitted.left_out("reasoning_effort", "the model takes only a budget");
            }
            return;
        }
        let effort = self.effort.as_deref().unwrap_or("medium");
        let Some(&(_, usual)) = BUDGETS.iter().find(|(known, _)| *known == effort) else {
            self.effort = None;
            self.thinking = None;
            return fitted.left_out("reasoning_effort", "the model takes only a budget, and none stands for it");
        };
        let is_highest = facts.efforts.iter().flatten().next_back().is_some_and(|highest| highest == effort);
        let max = facts.max_reasoning_budget;
        let budget = if is_highest { max.unwrap_or(usual) } else { usual.min(max.unwrap_or(u32::MAX)) };
        // An effort is no promise of tokens, so it leaves half of a small limit to the answer.
        let room = self.limit.map_or(u32::MAX, |limit| limit / 2);
        let budget = budget.min(room).max(facts.min_reasoning_budget.unwrap_or(1));
        if self.is_verbatim {
            fitted.changed(format!("the model reasons only on a budget, so it got one of {budget} tokens"));
        }
        self.thinking = Some(Thinking::Budget(budget));
        self.effort.take_if(|_| !keeps_effort);
    }

    fn fit_budget(&mut self, facts: &ModelFacts, fitted: &mut Fitted) {
        let Some(Thinking::Budget(asked)) = self.thinking else { return };
        let is_within_limit = match self.wire {
            Some(Wire::Messages) if self.is_verbatim => !self.is_interleaved,
            _ => !self.is_verbatim,
        };
        let limit = self.limit.or(facts.max_output_tokens.map(saturated));
        let limit = limit.filter(|_| is_within_limit && facts.reasoning.is_some());
        let room = limit.map_or(u32::MAX, |limit| limit.saturating_sub(1));
        let min = facts.min_reasoning_budget.unwrap_or(1);
        if room < min && facts.can_stop_reasoning() != Some(false) {
            self.thinking = Some(Thinking::Off);
            self.effort = None;
            return fitted.changed(format!("reasoning is off: the output limit leaves no room for {min} tokens of it"));
        }
        let budget = asked.min(room).min(facts.max_reasoning_budget.unwrap_or(u32::MAX)).max(min);
        if budget != asked {
            self.thinking = Some(Thinking::Budget(budget));
            fitted.changed(format!("the reasoning budget was set to {budget}, the nearest that the model takes"));
        }
    }
}

/// The nearest of these efforts, and the higher of two as near. Only `none` becomes `none`.
pub fn nearest_effort<'a>(asked: &str, efforts: &'a [impl AsRef<str>]) -> Option<&'a str> {
    // A vendor's own word, such as `default`, counts as the middle of the scale.
    let rank = |effort: &str| EFFORTS.iter().position(|known| *known == effort).unwrap_or(EFFORTS.len() / 2);
    let candidates = efforts.iter().map(AsRef::as_ref).filter(|effort| *effort != "none" || asked == "none");
    candidates.min_by_key(|effort| (rank(effort).abs_diff(rank(asked)), EFFORTS.len() - rank(effort)))
}
