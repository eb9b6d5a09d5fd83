//! One attempt, and what its outcome says of the provider's health.

use std::time::Duration;

use tolmach_core::{Attempt, CallOptions, Delivery, Error, ErrorCode, ErrorScope, JobKind, time::Instant};

use super::{
    operation::{Operation, Response},
    schedule::Admission,
    upstream::{Pool, Upstream},
};
use crate::{
    health::{self, Fault},
    sessions::Move,
    strategy::Candidate,
};

/// The least that a failure counts as in a target's latency, or one that fails at once would seem the fastest.
const MIN_FAILURE_LATENCY: Duration = Duration::from_secs(10);
/// One absurd `Retry-After` must not end a model's service until the process restarts.
const MAX_WAIT: Duration = Duration::from_secs(3600);

/// An attempt that has not ended. Its report is an [`Attempt`].
pub(super) struct OpenAttempt<R> {
    /// The index of its upstream.
    pub upstream: usize,
    pub candidate: Candidate,
    pub pool: Pool,
    pub began: Instant,
    pub response: R,
    /// Where the call's session goes if this attempt fails in mid-answer.
    pub move_on_failure: Option<Move>,
    deadline: Option<Instant>,
    estimates_uncounted: bool,
    /// Which attempt at its upstream it is, from 1.
    number: u32,
    admission: Admission,
}

impl<R: Response> OpenAttempt<R> {
    pub fn start(
        index: usize,
        upstream: &Upstream,
        admission: Admission,
        operation: impl Operation<Response = R>,
        options: &CallOptions,
    ) -> Self {
        Self {
            upstream: index,
            candidate: upstream.candidate.clone(),
            pool: upstream.pool,
            began: Instant::now(),
            response: operation.send(&upstream.candidate, CallOptions { abandoned: None, ..options.clone() }),
            move_on_failure: None,
            deadline: options.deadline,
            estimates_uncounted: options.estimate_usage,
            number: upstream.attempts,
            admission,
        }
    }

    /// The provider has begun to answer.
    pub fn answered(&mut self) {
        if let Some(permits) = &mut self.admission.breaker_permits {
            permits.provider.succeed();
            permits.model.succeed();
            self.candidate.target.record_latency(self.began.elapsed());
            self.candidate.member().rests.lift(self.candidate.model_key());
        }
    }

    /// Ends the attempt and adds it to `reports`. If the provider gave `own_reports`, they are added instead.
    pub fn end(&mut self, error: Option<&Error>, own_reports: Vec<Attempt>, reports: &mut Vec<Attempt>) {
        if let Some(error) = error {
            self.record_failure(error);
        }
        self.account(error, own_reports, reports);
    }

    /// Ends an attempt that is dropped while it runs, which says nothing of the provider.
    pub fn abandon(&mut self, reason: &Error, reports: &mut Vec<Attempt>) {
        let mut reason = reason.clone();
        reason.delivery = Delivery::Interrupted;
        self.account(Some(&reason), Vec::new(), reports);
    }

    fn account(&mut self, error: Option<&Error>, mut own_reports: Vec<Attempt>, reports: &mut Vec<Attempt>) {
        let estimated = match error {
            Some(error) => self.response.estimate_usage(error.delivery),
            None => self.estimates_uncounted && self.response.estimate_uncounted(),
        };
        match own_reports.last_mut() {
            None => reports.push(Attempt { estimated, ..self.report(error) }),
            Some(own) if estimated && !own.estimated => {
                let estimate = self.report(error);
                own.usage = estimate.usage;
                own.cost_usd = estimate.cost_usd.or(own.cost_usd);
                own.estimated = true;
            }
            Some(_) => {}
        }
        reports.extend(own_reports);
        let usage = reports.last().map(|report| report.usage).unwrap_or_default();
        if let (Some(mut permit), Some(input)) = (self.admission.rate_permit.take(), usage.input_tokens) {
            permit.settle(input.saturating_add(usage.output_tokens.unwrap_or(0)));
        }
        self.admission.breaker_permits = None;
    }

    pub fn report(&self, error: Option<&Error>) -> Attempt {
        let usage = self.response.usage();
        let cost_usd = usage.cost_usd.or_else(|| self.candidate.facts()?.prices?.cost(&usage));
        #[allow(clippy::useless_conversion, reason = "only in WebAssembly is it the standard type already")]
        let began = Some(self.began.into());
        Attempt { began, elapsed: self.began.elapsed(), usage, cost_usd, ..self.candidate.report(error) }
    }

    fn record_failure(&mut self, error: &Error) {
        let now = Instant::now();
        let member = self.candidate.member();
        let fault = Fault::of(error.code);
        tracing::debug!(provider = member.name, code = %error.code, "an attempt failed");
        let model = self.candidate.model_key();
        let scope = health::scope(error, model);
        let paused = (scope != ErrorScope::Provider).then_some(model);
        let wait = match fault {
            Fault::RateLimit => Some(error.retry_after.unwrap_or_else(|| member.backoff(self.number))),
            Fault::Persistent if scope == ErrorScope::Call => None,
            Fault::Transient if error.code == ErrorCode::Overloaded => None,
            Fault::Transient | Fault::Persistent => error.retry_after,
            Fault::Adapter | Fault::Unsuitable | Fault::Caller => None,
        };
        if let Some(wait) = wait {
            member.begin_wait(paused, wait.min(MAX_WAIT));
        }
        let Some(permits) = &mut self.admission.breaker_permits else { return };
        let is_callers_deadline = error.code == ErrorCode::Timeout && self.deadline.is_some_and(|due| now >= due);
        if scope == ErrorScope::Call || is_callers_deadline {
            return;
        }
        match fault {
            Fault::Transient | Fault::Adapter => {
                let permit = if scope == ErrorScope::Provider { &mut permits.provider } else { &mut permits.model };
                permit.fail();
                self.candidate.target.record_latency((now - self.began).max(MIN_FAILURE_LATENCY));
            }
            // A chat model is missing from the other jobs' endpoints, and none the worse for it.
            Fault::Persistent if error.code == ErrorCode::ModelNotFound && self.candidate.job != JobKind::Text => {}
            Fault::Persistent => {
                member.rests.begin(paused, now + Duration::from_secs_f64(member.settings.breaker.long_rest));
            }
            Fault::RateLimit => {}
            Fault::Unsuitable | Fault::Caller => return,
        }
        if let Some(session_move) = self.move_on_failure.take() {
            session_move.apply();
        }
    }
}
