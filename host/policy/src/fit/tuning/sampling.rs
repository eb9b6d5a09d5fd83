//! The settings that a model takes as they are, or not at all.

use tolmach_core::{ModelFacts, Setting};

use super::{Tuning, WHILE_REASONING};
use crate::fit::{Fitted, Lesson};

/// The name of each, as most wires spell it. The temperature is first, since others are refused beside it.
pub const SAMPLING: [(&str, Setting); 12] = [
    ("temperature", Setting::Temperature),
    ("top_p", Setting::TopP),
    ("top_k", Setting::TopK),
    ("min_p", Setting::MinP),
    ("repetition_penalty", Setting::RepetitionPenalty),
    ("presence_penalty", Setting::Penalties),
    ("frequency_penalty", Setting::Penalties),
    ("logit_bias", Setting::LogitBias),
    ("logprobs", Setting::Logprobs),
    ("top_logprobs", Setting::Logprobs),
    ("seed", Setting::Seed),
    ("parallel_tool_calls", Setting::ParallelToolCalls),
];

#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub name: &'static str,
    pub setting: Setting,
    pub json: String,
}

impl Sample {
    pub fn number(&self) -> Option<f64> {
        self.json.parse().ok()
    }

    /// Whether it says what leaving it out would. Models take such a value while they reason.
    fn is_neutral(&self) -> bool {
        match self.setting {
            Setting::Temperature | Setting::TopP => self.number() == Some(1.0),
            Setting::Penalties => self.number() == Some(0.0),
            _ => matches!(self.json.as_str(), "false" | "{}"),
        }
    }
}

impl Tuning {
    pub fn has(&self, setting: Setting) -> bool {
        self.sampling.iter().any(|sample| sample.setting == setting)
    }

    pub fn sample(&self, name: &str) -> Option<&Sample> {
        self.sampling.iter().find(|sample| sample.name == name)
    }

    pub(super) fn fit_sampling(&mut self, facts: &ModelFacts, lessons: &[Lesson], fitted: &mut Fitted) {
        for (name, _) in SAMPLING {
            let Some(sample) = self.sample(name) else { continue };
            let is_harmless = |why: &&str| *why == WHILE_REASONING && self.is_verbatim && sample.is_neutral();
            let mut refusal = self.refusal(sample.setting, facts).filter(|why| !is_harmless(why));
            if refusal.is_none() && sample.setting == Setting::Temperature {
                self.cap_temperature(facts, fitted);
            }
            if lessons.iter().any(|lesson| lesson.refuses_sample(name, self)) {
                refusal.get_or_insert("the vendor refused it");
            }
            if let Some(why) = refusal {
                self.sampling.retain(|sample| sample.name != name);
                fitted.left_out(name, why);
            }
        }
    }

    fn cap_temperature(&mut self, facts: &ModelFacts, fitted: &mut Fitted) {
        let Some(max) = facts.max_temperature else { return };
        let is_too_high = |sample: &&mut Sample| sample.setting == Setting::Temperature && sample.number() > Some(max);
        if let Some(temperature) = self.sampling.iter_mut().find(is_too_high) {
            temperature.json = max.to_string();
            fitted.changed(format!("`temperature` was lowered to {max}, the model's highest"));
        }
    }
}
