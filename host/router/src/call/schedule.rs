//! Which upstream is next, or what to wait for.

use std::{future::pending, sync::Arc, time::Duration};

use futures_util::{
    FutureExt,
    future::{BoxFuture, select_all},
};
use tolmach_core::{
    Delivery, Error, ErrorCode,
    time::{Instant, sleep_until},
};

use super::upstream::{Pool, Upstream};
use crate::{
    health::{BreakerPermits, RatePermit},
    peers::NamedPermit,
};

/// What a caller that finds the queue full is told to wait.
const QUEUE_FULL_WAIT: Duration = Duration::from_secs(1);

/// What a provider's breaker and limiter grant to one attempt.
#[derive(Default)]
pub(super) struct Admission {
    pub breaker_permits: Option<BreakerPermits>,
    pub rate_permit: Option<RatePermit>,
}

/// The index of an upstream at whose limiter the call has queued or asked, and the permit that it got.
pub(super) type Dequeued = (usize, Option<RatePermit>);

pub(super) enum Next {
    /// Try the upstream of this index now.
    Start(usize, Admission),
    Wait(Wait),
    GiveUp,
}

/// What may let a call go on.
#[derive(Default)]
pub(super) struct Wait {
    /// The earliest end of a backoff or of an account's wait.
    until: Option<Instant>,
    queues: Vec<BoxFuture<'static, Dequeued>>,
}

pub(super) struct Schedule {
    pub upstreams: Vec<Upstream>,
    pub deadline: Option<Instant>,
    /// Only jobs meet breakers, rests and limits. Counts and lists say little of a model's health, and cost nothing.
    pub is_job: bool,
    /// Whether the call refers to something that one provider holds. The next is tried only if one says that it doesn't.
    pub needs_stored: bool,
    /// Whether the call would rather queue for a busy provider than go elsewhere.
    pub sticky: bool,
    /// What an attempt is charged at a limiter until its usage is known.
    pub tokens: u64,
    /// The shared permits that came with the call. Those that its first step doesn't use are given back.
    pub ahead: Vec<NamedPermit>,
}

/// Why an upstream can't be tried now.
enum Blocked {
    /// This call's own pause before a retry.
    Backoff(Instant),
    /// The wait that the vendor asked for.
    RetryAfter(Instant),
    Queued(BoxFuture<'static, Dequeued>),
    /// Only the replicas know whether it has room, and no other upstream may go first until they have said.
    Asking(BoxFuture<'static, Dequeued>),
    /// The breaker is open, or the provider rests.
    Unhealthy,
    Excluded,
}

impl Schedule {
    /// The next step of a call that has no attempt in flight.
    pub fn next(&mut self, dequeued: Option<Dequeued>) -> Next {
        let dequeued = self.granted(dequeued);
        let next = self.choose(dequeued);
        self.ahead.clear();
        next
    }

    /// Takes note of a limiter that was asked and had no room.
    fn granted(&mut self, dequeued: Option<Dequeued>) -> Option<(usize, RatePermit)> {
        let (index, permit) = dequeued?;
        self.upstreams[index].is_full = permit.is_none();
        Some((index, permit?))
    }

    fn choose(&mut self, mut dequeued: Option<(usize, RatePermit)>) -> Next {
        let escalate = self.upstreams.iter().filter(|it| it.pool != Pool::Escalation).all(Upstream::is_unsuitable);
        let pools: &[_] = if escalate { &[Pool::Escalation] } else { &[Pool::Primary, Pool::LastResort] };
        let mut wait = Wait::default();
        for no_other_choice in [false, true] {
            for &pool in pools {
                let mut ready_soon = false;
                for index in self.order(pool, dequeued.as_ref().map(|(index, _)| *index)) {
                    let permit = dequeued.take_if(|(queued_at, _)| *queued_at == index).map(|(_, permit)| permit);
                    match self.admit(index, permit, no_other_choice) {
                        Ok(admission) => return Next::Start(index, admission),
                        Err(blocked @ (Blocked::Backoff(until) | Blocked::RetryAfter(until))) => {
                            ready_soon |= matches!(blocked, Blocked::Backoff(_));
                            wait.until = Some(wait.until.map_or(until, |earlier| earlier.min(until)));
                        }
                        Err(Blocked::Asking(answer)) => return Next::Wait(Wait::only(answer)),
                        Err(Blocked::Queued(place)) => {
                            ready_soon = true;
                            wait.queues.push(place);
                            if self.sticky {
                                break;
                            }
                        }
                        Err(Blocked::Unhealthy | Blocked::Excluded) => {}
                    }
                }
                // A weaker model is worse than a backoff or a queue, but better than a vendor's wait.
                if ready_soon {
                    return Next::Wait(wait);
                }
            }
        }
        if wait.until.is_some() { Next::Wait(wait) } else { Next::GiveUp }
    }

    /// An upstream that can start at once, to race the attempt in flight.
    pub fn next_to_race(&mut self, dequeued: Option<Dequeued>) -> Next {
        let mut dequeued = self.granted(dequeued);
        for index in self.order(Pool::Primary, dequeued.as_ref().map(|(index, _)| *index)) {
            match self.admit(index, dequeued.take_if(|(at, _)| *at == index).map(|(_, permit)| permit), false) {
                Ok(admission) => return Next::Start(index, admission),
                Err(Blocked::Asking(answer)) => return Next::Wait(Wait::only(answer)),
                Err(_) => {}
            }
        }
        Next::GiveUp
    }

    /// Takes note of a failed attempt, and excludes the upstreams that would fail in the same way.
    pub fn fail(&mut self, index: usize, error: &Error) {
        self.upstreams[index].fail_attempt(error.clone());
        if error.delivery == Delivery::MaybeDone {
            let taken_by = self.upstreams[index].candidate.clone();
            for upstream in &mut self.upstreams {
                let is_same_account = Arc::ptr_eq(&upstream.candidate.member().waits, &taken_by.member().waits);
                upstream.excluded |= is_same_account && upstream.candidate.model() == taken_by.model();
            }
        }
        if error.code == ErrorCode::ContextLength
            && let Some(too_few) = self.upstreams[index].candidate.context_tokens()
        {
            for upstream in &mut self.upstreams {
                if upstream.candidate.configured_context_tokens().is_some_and(|limit| limit <= too_few) {
                    upstream.exclude(Error::new(error.code, format!("the prompt has more than {too_few} tokens")));
                }
            }
        }
    }

    /// The idle upstreams of a pool. Each gets an attempt before any gets another.
    fn order(&self, pool: Pool, first: Option<usize>) -> Vec<usize> {
        let idle = |upstream: &Upstream| upstream.pool == pool && !upstream.in_flight && upstream.has_attempts_left();
        let mut order: Vec<_> = (0..self.upstreams.len()).filter(|&index| idle(&self.upstreams[index])).collect();
        if self.needs_stored
            && let Some(holder) = self.upstreams.iter().find(|upstream| !upstream.is_unsuitable())
        {
            order.retain(|&index| Arc::ptr_eq(self.upstreams[index].candidate.member(), holder.candidate.member()));
        }
        order.sort_by_key(|&index| (Some(index) != first, self.upstreams[index].attempts));
        order
    }

    fn admit(&mut self, index: usize, permit: Option<RatePermit>, no_other_choice: bool) -> Result<Admission, Blocked> {
        let now = Instant::now();
        let upstream = &mut self.upstreams[index];
        let member = upstream.candidate.member().clone();
        let too_late = |time: Instant| self.deadline.is_some_and(|deadline| time >= deadline);
        let exclude = |upstream: &mut Upstream, code, why: &str, wait: Duration| {
            upstream.exclude(Error::new(code, format!("{} {why}", member.name)).with_retry_after(wait));
            Err(Blocked::Excluded)
        };

        let backoff = upstream.backoff_until.filter(|&time| time > now);
        if let Some(free) = upstream.candidate.free_at(now) {
            let wait = free - now;
            let until = backoff.map_or(free, |backoff| backoff.max(free));
            if wait.as_secs_f64() > member.settings.max_wait || too_late(until) {
                let why = format!("was told to wait, and has {:.1} s to go", wait.as_secs_f64());
                return exclude(upstream, ErrorCode::RateLimit, &why, wait);
            }
            return Err(Blocked::RetryAfter(until));
        }
        if let Some(until) = backoff {
            upstream.excluded = too_late(until);
            return Err(if upstream.excluded { Blocked::Excluded } else { Blocked::Backoff(until) });
        }
        if !self.is_job {
            return Ok(Admission::default());
        }
        if !no_other_choice && member.rests.end_of(Some(upstream.candidate.model_key()), now).is_some() {
            return Err(Blocked::Unhealthy);
        }
        let breaker_permits = match member.breakers.admit(upstream.candidate.model_key(), no_other_choice, now) {
            Ok(permit) => Some(permit),
            Err(wait) if no_other_choice => {
                return exclude(upstream, ErrorCode::Unavailable, "has failed too often, so its breaker is open", wait);
            }
            Err(_) => return Err(Blocked::Unhealthy),
        };
        let Some(limiter) = &member.limiter else { return Ok(Admission { breaker_permits, rate_permit: None }) };
        if let Some(permit) = permit.or_else(|| limiter.try_acquire(self.tokens, &mut self.ahead)) {
            return Ok(Admission { breaker_permits, rate_permit: Some(permit) });
        }
        if !upstream.is_full
            && let Some(answer) = limiter.ask(self.tokens)
        {
            return Err(Blocked::Asking(answer.map(move |permit| (index, permit)).boxed()));
        }
        match limiter.queue(self.tokens) {
            Some(place) => Err(Blocked::Queued(place.map(move |permit| (index, Some(permit))).boxed())),
            None => exclude(upstream, ErrorCode::RateLimit, "is at its limit, and its queue is full", QUEUE_FULL_WAIT),
        }
    }
}

impl Wait {
    fn only(answer: BoxFuture<'static, Dequeued>) -> Self {
        Self { until: None, queues: vec![answer] }
    }

    /// Waits until an upstream may be ready.
    pub async fn end(self) -> Option<Dequeued> {
        let any_queue =
            async { if self.queues.is_empty() { pending().await } else { select_all(self.queues).await.0 } };
        tokio::select! {
            biased;
            dequeued = any_queue => Some(dequeued),
            () = until(self.until) => None,
        }
    }
}

/// Sleeps until a time, or for ever if there is none.
pub(super) async fn until(time: Option<Instant>) {
    match time {
        Some(time) => sleep_until(time).await,
        None => pending().await,
    }
}
