//! A candidate's standing in one call.

use tokio::time::Instant;
use tolmach_core::{Attempt, Error, ErrorCode};

use crate::{Candidate, health::Fault};

/// Which of a route's lists a candidate comes from, in the order in which they are used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Lane {
    Usual,
    LastResort,
    Escalation,
}

pub(crate) struct Slot {
    pub candidate: Candidate,
    pub lane: Lane,
    pub tries: u32,
    pub flying: bool,
    /// Whether this call is through with it.
    pub out: bool,
    /// The end of its backoff.
    pub not_before: Option<Instant>,
    /// Its latest failure, or why it was never tried.
    pub error: Option<Error>,
}

impl Slot {
    pub fn new(candidate: Candidate, lane: Lane) -> Self {
        Self { candidate, lane, tries: 0, flying: false, out: false, not_before: None, error: None }
    }

    /// Ends its part in the call. A failure of its own says more than the reason, so that stays.
    pub fn rule_out(&mut self, reason: Error) {
        self.out = true;
        self.error.get_or_insert(reason);
    }

    pub fn has_tries_left(&self) -> bool {
        !self.out && self.tries <= self.candidate.settings().max_retries
    }

    /// Whether the request is too much for it, as opposed to its being out of order.
    pub fn is_misfit(&self) -> bool {
        self.out && self.error.as_ref().is_some_and(|error| Fault::of(error.code) == Fault::Misfit)
    }

    /// If it was passed over as a misfit, the attempt that it would have refused. Callers may then ask for less.
    pub fn refusal(&self) -> Option<Attempt> {
        let error = self.error.as_ref().filter(|_| self.tries == 0 && self.is_misfit())?;
        let (provider, model) = (self.candidate.provider().to_owned(), self.candidate.model().map(str::to_owned));
        Some(Attempt {
            provider,
            model,
            code: Some(error.code),
            message: Some(error.message.clone()),
            ..Attempt::default()
        })
    }

    /// `PROVIDER` or `PROVIDER/MODEL`.
    pub fn label(&self) -> String {
        let provider = self.candidate.provider();
        self.candidate.asked.as_ref().map_or_else(|| provider.to_owned(), |model| format!("{provider}/{model}"))
    }
}

/// The error of a call that every slot has failed: the one that offers the most hope, with each one's reason.
pub(crate) fn all_failed(slots: &[Slot], now: Instant) -> Error {
    let failures: Vec<_> = slots.iter().filter_map(|slot| Some((slot, slot.error.as_ref()?))).collect();
    let hopelessness = |error: &Error| match Fault::of(error.code) {
        Fault::Passing | Fault::RateLimit => 0,
        Fault::Misfit if error.code == ErrorCode::ContextLength => 1,
        Fault::Lasting | Fault::Adapter | Fault::Caller => 2,
        Fault::Misfit => 3,
    };
    let wait = |slot: &Slot| slot.candidate.target.member.account.free_at(now).map(|free| free - now);
    let Some(&(slot, error)) = failures.iter().min_by_key(|(slot, error)| (hopelessness(error), wait(slot))) else {
        return Error::new(ErrorCode::Unavailable, "no provider could be tried");
    };
    let mut error = error.clone();
    error.retry_after = error.retry_after.or(wait(slot));
    if failures.len() > 1 {
        let reasons: Vec<_> = failures.iter().map(|(slot, error)| format!("{} ({error})", slot.label())).collect();
        error.message = format!("every provider failed: {}", reasons.join("; "));
    }
    error
}
