//! Decides where a call goes next.

use std::time::Duration;

use futures_util::{FutureExt, future::BoxFuture};
use tokio::time::Instant;
use tolmach_core::{Error, ErrorCode};

use super::{Lane, Slot};
use crate::health::{Pass, Ticket};

/// Leave from a provider's breaker and limiter to make an attempt.
#[derive(Default)]
pub(super) struct Leave {
    pub ticket: Option<Ticket>,
    pub pass: Option<Pass>,
}

pub(super) enum Next {
    /// Try this slot now.
    Start(usize, Leave),
    Wait(Wait),
    GiveUp,
}

/// What may let a call go on.
#[derive(Default)]
pub(super) struct Wait {
    /// The earliest end of a backoff or of an account's wait.
    pub until: Option<Instant>,
    /// Places in queues, each giving a slot and its pass.
    pub queues: Vec<BoxFuture<'static, (usize, Pass)>>,
}

pub(super) struct Schedule {
    pub slots: Vec<Slot>,
    pub deadline: Option<Instant>,
    /// Whether breakers, rests and limits apply. Counts and lists say little of a model's health, and cost nothing.
    pub guarded: bool,
    /// Whether the call would rather queue for a busy provider than go elsewhere.
    pub sticky: bool,
    pub tokens: u64,
}

enum Hold {
    /// This call's own pause before a retry.
    Backoff(Instant),
    Account(Instant),
    Queue(BoxFuture<'static, (usize, Pass)>),
    /// The breaker is open, or the provider rests.
    Unwell,
    Out,
}

impl Schedule {
    /// The next step of a call that has no attempt in flight. `turn` is what it has just got from a queue.
    pub fn next(&mut self, mut turn: Option<(usize, Pass)>) -> Next {
        let mut wait = Wait::default();
        // A weaker model is worse than a short pause or a queue, but better than a vendor's wait.
        let mut soon = false;

        let escalate = self.slots.iter().filter(|slot| slot.lane != Lane::Escalation).all(Slot::is_misfit);
        let lanes: &[_] = if escalate { &[Lane::Escalation] } else { &[Lane::Usual, Lane::LastResort] };
        for no_other_choice in [false, true] {
            for &lane in lanes {
                if soon {
                    break;
                }
                for index in self.in_turn(lane, turn.as_ref().map(|(index, _)| *index)) {
                    let pass = turn.take_if(|(granted, _)| *granted == index).map(|(_, pass)| pass);
                    match self.ask_leave(index, pass, no_other_choice) {
                        Ok(leave) => return Next::Start(index, leave),
                        Err(hold @ (Hold::Backoff(until) | Hold::Account(until))) => {
                            soon |= matches!(hold, Hold::Backoff(_));
                            wait.until = Some(wait.until.map_or(until, |earlier| earlier.min(until)));
                        }
                        Err(Hold::Queue(place)) => {
                            soon = true;
                            wait.queues.push(place);
                            if self.sticky {
                                break;
                            }
                        }
                        Err(Hold::Unwell | Hold::Out) => {}
                    }
                }
            }
        }
        if soon || wait.until.is_some() { Next::Wait(wait) } else { Next::GiveUp }
    }

    /// A slot that can start at once, to race the attempt in flight.
    pub fn rival(&mut self) -> Option<(usize, Leave)> {
        let mut idle = self.in_turn(Lane::Usual, None).into_iter();
        idle.find_map(|index| Some((index, self.ask_leave(index, None, false).ok()?)))
    }

    /// Every slot gets a try before any gets another.
    fn in_turn(&self, lane: Lane, first: Option<usize>) -> Vec<usize> {
        let idle = |slot: &Slot| slot.lane == lane && !slot.flying && slot.has_tries_left();
        let mut order: Vec<_> = (0..self.slots.len()).filter(|&index| idle(&self.slots[index])).collect();
        order.sort_by_key(|&index| (Some(index) != first, self.slots[index].tries));
        order
    }

    fn ask_leave(&mut self, index: usize, pass: Option<Pass>, no_other_choice: bool) -> Result<Leave, Hold> {
        let (slot, now) = (&mut self.slots[index], Instant::now());
        let member = slot.candidate.target.member.clone();
        let too_late = |time: Instant| self.deadline.is_some_and(|deadline| time >= deadline);
        let give_up = |slot: &mut Slot, code, why: &str, wait: Duration| {
            slot.rule_out(Error::new(code, format!("{} {why}", member.name)).with_retry_after(wait));
            Hold::Out
        };

        let backoff = slot.not_before.filter(|&time| time > now);
        if let Some(free) = member.account.free_at(now) {
            let (wait, until) = (free - now, backoff.map_or(free, |backoff| backoff.max(free)));
            if wait.as_secs_f64() > member.settings.max_wait || too_late(until) {
                let why = format!("was told to wait, and has {:.1} s to go", wait.as_secs_f64());
                return Err(give_up(slot, ErrorCode::RateLimit, &why, wait));
            }
            return Err(Hold::Account(until));
        }
        if let Some(until) = backoff {
            slot.out = too_late(until);
            return Err(if slot.out { Hold::Out } else { Hold::Backoff(until) });
        }
        if !self.guarded {
            return Ok(Leave::default());
        }
        if !no_other_choice && member.rests.cause(Some(slot.candidate.model_key()), now).is_some() {
            return Err(Hold::Unwell);
        }
        let ticket = member.breaker.admit(no_other_choice, now).map_err(|wait| match no_other_choice {
            true => give_up(slot, ErrorCode::Unavailable, "has failed too often, so its breaker is open", wait),
            false => Hold::Unwell,
        })?;
        let Some(limiter) = &member.limiter else { return Ok(Leave { ticket: Some(ticket), pass: None }) };
        match pass.or_else(|| limiter.try_pass(self.tokens)) {
            Some(pass) => Ok(Leave { ticket: Some(ticket), pass: Some(pass) }),
            None => Err(match limiter.queue(self.tokens) {
                Some(place) => Hold::Queue(place.map(move |pass| (index, pass)).boxed()),
                None => give_up(slot, ErrorCode::RateLimit, "is at its limit, and its queue is full", QUEUE_FULL_WAIT),
            }),
        }
    }
}

/// What a caller that finds the queue full is told to wait.
const QUEUE_FULL_WAIT: Duration = Duration::from_secs(1);
