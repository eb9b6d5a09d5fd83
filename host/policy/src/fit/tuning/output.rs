//! Where the answer ends: the output limit and the stop sequences.

use tolmach_core::{ModelFacts, Setting};

use super::{Thinking, Tuning, Wire};
use crate::fit::{Fitted, Lesson};

/// What is left for the answer when the output limit has to be chosen around a budget.
const ANSWER_TOKENS: u32 = 4096;

impl Tuning {
    pub(super) fn fit_limit(&mut self, facts: &ModelFacts, lessons: &[Lesson], fitted: &mut Fitted) {
        if let Some(max) = max_limit(facts, lessons).filter(|max| self.limit > Some(*max)) {
            self.limit = Some(max);
            fitted.changed(format!("the output limit was lowered to {max} tokens, the most that the model writes"));
        }
    }

    /// Messages requires a limit, and without one Converse stops early.
    pub(super) fn fill_limit(&mut self, facts: &ModelFacts, lessons: &[Lesson]) {
        let needs_limit = !matches!(self.wire, Some(Wire::Chat | Wire::Responses | Wire::Gemini));
        let Some(default) = facts.default_output_tokens.filter(|_| needs_limit && !self.is_verbatim) else { return };
        let budget = if let Some(Thinking::Budget(tokens)) = self.thinking { tokens } else { 0 };
        let room = if budget > 0 { budget.saturating_add(ANSWER_TOKENS) } else { 0 };
        let ample = saturated(default).max(room);
        self.limit.get_or_insert(ample.min(max_limit(facts, lessons).unwrap_or(u32::MAX)));
    }

    pub(super) fn fit_stop(&mut self, facts: &ModelFacts, lessons: &[Lesson]) {
        if self.wire == Some(Wire::Responses) || self.refusal(Setting::Stop, facts).is_some() {
            self.stop.clear();
        }
        self.stop.truncate(facts.max_stop_sequences.map_or(usize::MAX, |max| max as usize));
        if lessons.iter().any(|lesson| lesson.refuses_stop(self)) {
            self.stop.clear();
        }
    }
}

fn max_limit(facts: &ModelFacts, lessons: &[Lesson]) -> Option<u32> {
    let known = facts.max_output_tokens.filter(|max| *max > 0).map(saturated);
    lessons.iter().filter_map(Lesson::max_limit).chain(known).min()
}

pub(super) fn saturated(tokens: u64) -> u32 {
    tokens.try_into().unwrap_or(u32::MAX)
}
