//! The retry loop: makes attempts until one answers.

use std::{
    future::poll_fn,
    mem,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use futures_util::{
    FutureExt,
    future::{BoxFuture, OptionFuture},
};
use tolmach_core::{
    Abandoned, Attempt, CallOptions, Error, ErrorCode, Result, off_thread_if_large,
    time::{Instant, sleep},
};

use super::{
    attempt::OpenAttempt,
    operation::{Operation, Response, Update},
    plan::Plan,
    schedule::{Admission, Dequeued, Next, Schedule, until},
    upstream::{Pool, Upstream, all_failed},
};
use crate::{RatePermits, health::Fault, route::Route};

/// How long an interrupted provider has to end its stream itself, and so give its own report of the attempt.
const GRACE: Duration = Duration::from_millis(250);
const BYTES_PER_TOKEN: u64 = 4;

pub(super) struct RetryLoop<O: Operation> {
    pub route: Arc<Route>,
    schedule: Schedule,
    /// What each attempt gets a copy of. The last one that could be made takes it.
    pub operation: Option<O>,
    pub options: CallOptions,
    /// One attempt, or two during a race.
    open: Vec<OpenAttempt<O::Response>>,
    race_at: Option<Instant>,
    /// The replicas' answer on whether there is room for the attempt that is to race.
    race_permit: Option<BoxFuture<'static, Option<Dequeued>>>,
    redacted: bool,
    /// The attempts that have ended.
    pub reports: Vec<Attempt>,
    /// The response of the latest failure, unless another attempt has begun since.
    pub failed_response: Option<O::Response>,
}

/// The attempt that answered, which is still open.
pub(super) struct Winner<R: Response> {
    pub output: R::Output,
    pub attempt: Box<OpenAttempt<R>>,
    /// The other attempts.
    pub reports: Vec<Attempt>,
}

impl<O: Operation<Response = R>, R: Response> RetryLoop<O> {
    pub fn new(Plan { route, upstreams, needs_stored }: Plan, operation: O, mut options: CallOptions) -> Self {
        let limits_tokens = upstreams.iter().any(|it| it.candidate.settings().rate.tokens_per_minute.is_some());
        let schedule = Schedule {
            upstreams,
            deadline: options.deadline,
            is_job: O::IS_JOB,
            needs_stored,
            sticky: options.session.is_some(),
            tokens: if limits_tokens { operation.rough_tokens() } else { 0 },
            ahead: RatePermits::take(options.permits.take()),
        };
        Self {
            route,
            schedule,
            operation: Some(operation),
            options,
            open: Vec::new(),
            race_at: None,
            race_permit: None,
            redacted: false,
            reports: Vec::new(),
            failed_response: None,
        }
    }

    /// Runs until there is news for the caller. Only after progress may it be run again.
    pub async fn run(&mut self) -> Update<Winner<R>> {
        loop {
            match self.next_update().await {
                Ok((_, Update::Progress(events))) => return Update::Progress(events),
                Ok((index, Update::Answered(output))) => return Update::Answered(self.commit(index, output)),
                Ok((index, Update::Failed(error))) => {
                    if let Err(error) = self.fall_back(index, error) {
                        return Update::Failed(self.give_up(error));
                    }
                }
                Err(error) => return Update::Failed(self.give_up(error)),
            }
        }
    }

    /// Starts attempts as they become due, until one has news. Gives its index among the open ones.
    async fn next_update(&mut self) -> Result<(usize, Update<R::Output>)> {
        let mut dequeued = None;
        while self.open.is_empty() {
            if let Some(interruption) = self.options.interrupted().now_or_never() {
                return Err(interruption);
            }
            match self.schedule.next(dequeued.take()) {
                Next::Start(index, admission) if self.schedule.upstreams[index].pool == Pool::Escalation => {
                    Box::pin(self.escalate(index, admission)).await;
                }
                Next::Start(index, admission) => self.start_attempt(index, admission),
                Next::GiveUp => return Err(all_failed(&self.schedule.upstreams, Instant::now())),
                Next::Wait(wait) => tokio::select! {
                    biased;
                    interruption = self.options.interrupted() => return Err(interruption),
                    permit = wait.end() => dequeued = permit,
                },
            }
        }
        loop {
            tokio::select! {
                biased;
                update = poll_fn(|context| poll_any(&mut self.open, context)) => return Ok(update),
                interruption = self.options.interrupted().then(|error| sleep(GRACE).map(|()| error)) => {
                    return Err(interruption);
                }
                () = until(self.race_at) => self.start_race(None),
                Some(dequeued) = OptionFuture::from(self.race_permit.as_mut()) => self.start_race(dequeued),
            }
        }
    }

    fn start_attempt(&mut self, index: usize, admission: Admission) {
        let upstreams = &mut self.schedule.upstreams;
        upstreams[index].start_attempt();
        let may_resume = self.operation.as_ref().is_some_and(O::is_resumable);
        let may_retry = may_resume || upstreams.iter().any(Upstream::has_attempts_left);
        let operation = if may_retry { self.operation.clone() } else { self.operation.take() };
        let operation = operation.expect("it is taken only when no attempt is left");
        self.open.push(OpenAttempt::start(index, &upstreams[index], admission, operation, &self.options));
        self.failed_response = None;
        self.plan_race();
    }

    fn plan_race(&mut self) {
        self.race_permit = None;
        self.race_at = match (&self.open[..], self.route.race_after) {
            ([lone], Some(after)) if self.schedule.is_job => Some(lone.began + after),
            _ => None,
        };
    }

    fn start_race(&mut self, dequeued: Option<Dequeued>) {
        self.race_at = None;
        self.race_permit = None;
        if self.options.interrupted().now_or_never().is_some() {
            return;
        }
        match self.schedule.next_to_race(dequeued) {
            Next::Start(index, admission) => self.start_attempt(index, admission),
            Next::Wait(wait) => self.race_permit = Some(wait.end().boxed()),
            Next::GiveUp => {}
        }
    }

    async fn escalate(&mut self, index: usize, admission: Admission) {
        match self.redact(index).await {
            Ok(()) => self.start_attempt(index, admission),
            Err(refusal) => self.schedule.upstreams.iter_mut().for_each(|upstream| upstream.exclude(refusal.clone())),
        }
    }

    /// Redacts the job in place, once: only escalations follow an escalation, so the original is not needed again.
    async fn redact(&mut self, index: usize) -> Result<()> {
        if let Some(escalation) = &self.route.escalation
            && !self.redacted
            && let Some(mut operation) = self.operation.take()
        {
            let redactor = escalation.redactor.clone();
            let to = self.schedule.upstreams[index].candidate.clone();
            let bytes = operation.rough_tokens() * BYTES_PER_TOKEN;
            let redact = move || operation.redact(&*redactor, &to).map(|()| operation);
            self.operation = Some(off_thread_if_large(bytes, redact).await?);
            self.redacted = true;
        }
        Ok(())
    }

    /// Keeps the attempt that has answered, and drops any that raced it.
    fn commit(&mut self, index: usize, output: R::Output) -> Winner<R> {
        let mut winner = Box::new(self.open.remove(index));
        winner.answered();
        if winner.pool == Pool::Primary && self.schedule.is_job {
            self.move_session(&mut winner);
        }
        for mut loser in self.open.drain(..) {
            if loser.began < winner.began {
                loser.candidate.target.record_latency(loser.began.elapsed());
            }
            loser.abandon(&Error::new(ErrorCode::Cancelled, "another provider answered first"), &mut self.reports);
        }
        Winner { output, attempt: winner, reports: mem::take(&mut self.reports) }
    }

    /// Moves the call's session to the winner if its own provider has failed. Losing a race is no failure.
    fn move_session(&self, winner: &mut OpenAttempt<R>) {
        let Some(session) = &self.options.session else { return };
        let upstreams = &self.schedule.upstreams;
        let move_to = |upstream: &Upstream| self.route.moves.prepare(session, &upstream.candidate.target);
        if upstreams.iter().find(|it| !it.is_unsuitable()).is_some_and(|first_choice| !first_choice.in_flight) {
            move_to(&upstreams[winner.upstream]).apply();
        }
        let next_choice = upstreams.iter().find(|it| it.pool == Pool::Primary && !it.in_flight && !it.excluded);
        winner.move_on_failure = next_choice.map(move_to);
    }

    /// Ends an attempt that failed before it answered. Gives the error back if that ends the call.
    fn fall_back(&mut self, index: usize, mut error: Error) -> Result<()> {
        let mut attempt = self.open.remove(index);
        let own_reports = mem::take(&mut error.attempts);
        attempt.end(Some(&error), own_reports, &mut self.reports);
        self.schedule.fail(attempt.upstream, &error);
        self.failed_response = Some(attempt.response);
        self.plan_race();
        if Fault::of(error.code) == Fault::Caller {
            if self.open.is_empty() {
                return Err(error);
            }
            // One vendor's refusal is no reason to drop a racing attempt, but no other begins.
            self.schedule.upstreams.iter_mut().for_each(|upstream| upstream.excluded = true);
        }
        Ok(())
    }

    /// Drops the open attempts, and lists every attempt in the error.
    fn give_up(&mut self, mut error: Error) -> Error {
        for mut attempt in self.open.drain(..) {
            attempt.abandon(&error, &mut self.reports);
            self.failed_response = Some(attempt.response);
        }
        let refusals = self.schedule.upstreams.iter().filter_map(Upstream::refusal);
        error.attempts = refusals.chain(self.reports.drain(..)).collect();
        error
    }
}

impl<O: Operation> Drop for RetryLoop<O> {
    fn drop(&mut self) {
        account_dropped(&mut self.open, mem::take(&mut self.reports), self.options.abandoned.as_ref());
    }
}

/// Accounts for a call whose stream is dropped: its open attempts, and the `reports` of those that had ended.
pub(super) fn account_dropped<R: Response>(
    open: &mut [OpenAttempt<R>],
    mut reports: Vec<Attempt>,
    to: Option<&Abandoned>,
) {
    for attempt in open {
        attempt.abandon(&Error::new(ErrorCode::Cancelled, "the caller dropped the stream"), &mut reports);
    }
    if let Some(abandoned) = to.filter(|_| !reports.is_empty()) {
        abandoned.add(reports);
    }
}

fn poll_any<R: Response>(open: &mut [OpenAttempt<R>], context: &mut Context<'_>) -> Poll<(usize, Update<R::Output>)> {
    for (index, attempt) in open.iter_mut().enumerate() {
        if let Poll::Ready(update) = attempt.response.poll_update(context) {
            return Poll::Ready((index, update));
        }
    }
    Poll::Pending
}
