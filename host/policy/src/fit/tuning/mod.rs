//! A request's tuning values in no wire's terms, so that one set of rules serves translation and the relay.

mod fields;
mod output;
mod reasoning;
mod request;
mod sampling;
mod wire;
mod wire_reasoning;

use tolmach_core::{ModelFacts, Refused, Result, Setting};

pub use self::{
    fields::{Fields, Object},
    reasoning::{EFFORTS, nearest_effort},
    sampling::Sample,
    wire::Wire,
};
use super::{Fitted, Lesson, other_wire};

/// What a request says of reasoning, besides an effort.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Thinking {
    Off,
    /// The model decides how much.
    Adaptive,
    Budget(u32),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tuning {
    /// Absent if the adapter's wire is not a known one.
    pub wire: Option<Wire>,
    /// Whether the vendor gets the client's own spelling, so that only what it would refuse may change.
    pub is_verbatim: bool,
    pub effort: Option<String>,
    pub thinking: Option<Thinking>,
    /// Whether the budget is for a whole turn of tool calls, and so may exceed the limit.
    pub is_interleaved: bool,
    pub limit: Option<u32>,
    pub sampling: Vec<Sample>,
    pub stop: Vec<String>,
    pub has_tools: bool,
    /// Whether the vendor is told that the model must call a tool.
    pub is_forced: bool,
}

impl Tuning {
    /// The nearest values that the model takes. Each step depends on those before it.
    ///
    /// The caller keeps the meaning of what is missing from `stop` and `is_forced`, and warns of that.
    pub fn fitted(&self, facts: &ModelFacts, lessons: &[Lesson], fitted: &mut Fitted) -> Result<Self> {
        let mut tuning = self.clone();
        tuning.fit_limit(facts, lessons, fitted);
        tuning.fit_reasoning(facts, fitted);
        other_wire::do_without(&mut tuning, facts, fitted)?;
        lessons.iter().for_each(|lesson| lesson.mend_reasoning(&mut tuning, fitted));
        tuning.fit_sampling(facts, lessons, fitted);
        tuning.fit_stop(facts, lessons);
        tuning.fill_limit(facts, lessons);
        let can_choose = facts.supports.get(tolmach_core::capability::TOOL_CHOICE) != Some(&false);
        tuning.is_forced &= can_choose && tuning.refusal(Setting::ForcedTool, facts).is_none();
        Ok(tuning)
    }

    /// Whether it asks the model to reason or not to, if it says.
    pub fn asks_to_reason(&self) -> Option<bool> {
        match (self.thinking, self.effort.as_deref()) {
            (Some(Thinking::Off), _) | (_, Some("none")) => Some(false),
            (Some(_), _) => Some(true),
            // On this wire an effort alone doesn't start the thinking.
            (None, Some(_)) if self.is_verbatim && self.wire == Some(Wire::Messages) => None,
            (None, effort) => effort.map(|_| true),
        }
    }

    /// Whether the model is known to reason on this request.
    pub fn reasons(&self, facts: &ModelFacts) -> bool {
        self.asks_to_reason().or_else(|| facts.reasons_by_default()) == Some(true)
    }

    /// Why the model would refuse a setting in this request.
    fn refusal(&self, setting: Setting, facts: &ModelFacts) -> Option<&'static str> {
        match facts.refused(setting) {
            Refused::Ignored if !self.is_verbatim => Some("it has no effect on this model"),
            Refused::Always => Some("the model doesn't take it"),
            Refused::WithTemperatureOrReasoning if self.has(Setting::Temperature) => {
                Some("the model refuses it beside `temperature`")
            }
            Refused::WhileReasoning | Refused::WithTemperatureOrReasoning if self.reasons(facts) => {
                Some(WHILE_REASONING)
            }
            Refused::WithBudget if matches!(self.thinking, Some(Thinking::Budget(_))) => {
                Some("the model refuses it beside a reasoning budget")
            }
            _ => None,
        }
    }
}

const WHILE_REASONING: &str = "the model refuses it while it reasons";
