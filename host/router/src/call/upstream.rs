//! One place that a call may go, and how it has fared there.

use tolmach_core::{Attempt, Delivery, Error, ErrorCode, time::Instant};

use crate::{health::Fault, strategy::Candidate};

/// Which of a route's lists a candidate comes from, in the order in which they are used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pool {
    Primary,
    LastResort,
    Escalation,
}

pub(super) struct Upstream {
    pub candidate: Candidate,
    pub pool: Pool,
    pub attempts: u32,
    pub in_flight: bool,
    /// Whether this call will make no further attempt here.
    pub excluded: bool,
    pub backoff_until: Option<Instant>,
    /// Whether the replicas have said that it has no room for the next attempt.
    pub is_full: bool,
    /// Its latest failure, or why it was never tried.
    pub error: Option<Error>,
}

impl Upstream {
    pub fn new(candidate: Candidate, pool: Pool) -> Self {
        Self {
            candidate,
            pool,
            attempts: 0,
            in_flight: false,
            excluded: false,
            backoff_until: None,
            is_full: false,
            error: None,
        }
    }

    pub fn start_attempt(&mut self) {
        self.attempts += 1;
        self.in_flight = true;
        self.is_full = false;
    }

    pub fn fail_attempt(&mut self, error: Error) {
        match Fault::of(error.code) {
            _ if error.delivery == Delivery::MaybeDone => self.excluded = true,
            Fault::Transient => {
                self.backoff_until = Some(Instant::now() + self.candidate.member().backoff(self.attempts));
            }
            // The provider's account has the wait.
            Fault::RateLimit => {}
            Fault::Persistent | Fault::Adapter | Fault::Unsuitable | Fault::Caller => self.excluded = true,
        }
        self.excluded |= error.is_final;
        self.in_flight = false;
        self.error = Some(error);
    }

    /// Ends its part in the call. A failure of its own says more than the reason, so that stays.
    pub fn exclude(&mut self, reason: Error) {
        self.excluded = true;
        self.error.get_or_insert(reason);
    }

    pub fn has_attempts_left(&self) -> bool {
        !self.excluded && self.attempts <= self.candidate.settings().max_retries
    }

    /// Whether it can't take this request, as opposed to being out of order.
    pub fn is_unsuitable(&self) -> bool {
        self.excluded && self.error.as_ref().is_some_and(|error| Fault::of(error.code) == Fault::Unsuitable)
    }

    /// If it was skipped as unsuitable, the attempt that it would have refused. Callers may then ask for less.
    pub fn refusal(&self) -> Option<Attempt> {
        let error = self.error.as_ref().filter(|_| self.attempts == 0 && self.is_unsuitable())?;
        Some(self.candidate.report(Some(error)))
    }
}

/// The error of a call that failed at every upstream. It has the most retryable code, and each one's reason.
pub(super) fn all_failed(upstreams: &[Upstream], now: Instant) -> Error {
    let failures: Vec<_> = upstreams.iter().filter_map(|it| Some((&it.candidate, it.error.as_ref()?))).collect();
    let rank = |error: &Error| match Fault::of(error.code) {
        Fault::Transient | Fault::RateLimit => 0,
        Fault::Unsuitable if error.code == ErrorCode::ContextLength => 1,
        Fault::Persistent | Fault::Adapter | Fault::Caller => 2,
        Fault::Unsuitable => 3,
    };
    let wait = |candidate: &Candidate| candidate.free_at(now).map(|free| free - now);
    let best = failures.iter().min_by_key(|(candidate, error)| (rank(error), wait(candidate)));
    let Some(&(candidate, error)) = best else {
        return Error::new(ErrorCode::Unavailable, "no provider could be tried");
    };
    let mut error = error.clone();
    error.retry_after = error.retry_after.or(wait(candidate));
    if failures.iter().any(|(_, error)| error.delivery == Delivery::MaybeDone) {
        error.delivery = Delivery::MaybeDone;
    }
    if failures.len() > 1 {
        let reasons: Vec<_> = failures.iter().map(|(it, error)| format!("{} ({error})", it.label())).collect();
        error.message = format!("every provider failed: {}", reasons.join("; "));
    }
    error
}
