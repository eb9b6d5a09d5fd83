//! What the host does for an answer in place of its vendor.

use tolmach_core::{Event, FinishReason, Result, Warning};

use super::{answer::AnswerCheck, forced::OwedCall, stop::StopCutter};

#[derive(Debug, Default)]
pub struct Owed {
    pub(super) stop: Option<StopCutter>,
    pub(super) call: Option<OwedCall>,
    /// Present if the vendor enforces less than the response schema says.
    pub(super) schema: Option<AnswerCheck>,
    /// Whether they were asked for and none have come. Many servers take the setting and ignore it.
    pub(super) awaits_logprobs: bool,
}

impl Owed {
    /// Absent if there is nothing to do, as for most answers.
    pub fn boxed(self) -> Option<Box<Self>> {
        (self.stop.is_some() || self.call.is_some() || self.schema.is_some() || self.awaits_logprobs)
            .then(|| Box::new(self))
    }

    /// Adds to `passed` what the caller is to get for this event.
    pub fn push(&mut self, event: Event, passed: &mut Vec<Event>) {
        self.awaits_logprobs &= !matches!(event, Event::Logprobs { .. });
        let mut pass = |event: Event| {
            self.call.iter_mut().for_each(|call| call.observe(&event));
            self.schema.iter_mut().for_each(|schema| schema.observe(&event));
            passed.push(event);
        };
        match &mut self.stop {
            Some(cutter) => cutter.push(event, pass),
            None => pass(event),
        }
    }

    /// Checks an answer that has ended. The warnings name what could not be checked, and what is missing.
    pub fn finish(&self, reason: FinishReason) -> Result<Vec<Warning>> {
        self.call.iter().try_for_each(|call| call.finish(reason))?;
        let mut warnings = Vec::from_iter(self.schema.as_ref().map_or(Ok(None), |schema| schema.finish(reason))?);
        if self.awaits_logprobs {
            warnings.push(Warning::new("ignored-setting", "`logprobs` had no effect: the vendor gave none"));
        }
        Ok(warnings)
    }
}
