//! One attempt at one provider.

use std::{mem, time::Duration};

use tokio::time::Instant;
use tolmach_core::{Attempt, CallOptions, Error, ErrorCode, Event, EventStream, Usage};

use super::{Slot, Work, schedule::Leave};
use crate::{Candidate, health::Fault, sessions::Move};

/// The least that a failure counts as in a target's latency, or one that fails at once would seem the fastest.
const FAILURE_LATENCY: Duration = Duration::from_secs(10);

pub(super) struct Flight {
    pub slot: usize,
    pub events: EventStream,
    /// What came before the first content. The caller sees it only if this attempt is the one that answers.
    pub held: Vec<Event>,
    pub began: Instant,
    pub candidate: Candidate,
    /// Where the call's session goes if this attempt fails in mid-answer.
    pub next_home: Option<Move>,
    deadline: Option<Instant>,
    tries: u32,
    usage: Usage,
    leave: Leave,
}

impl Flight {
    pub fn start(index: usize, slot: &Slot, leave: Leave, work: Work, options: &CallOptions) -> Self {
        let candidate = &slot.candidate;
        Self {
            slot: index,
            began: Instant::now(),
            events: work.send(&candidate.target.member.provider, candidate.asked.clone(), options.clone()),
            held: Vec::new(),
            candidate: candidate.clone(),
            next_home: None,
            deadline: options.deadline,
            tries: slot.tries,
            usage: Usage::default(),
            leave,
        }
    }

    pub fn note_usage(&mut self, batch: &[Event]) {
        for event in batch {
            if let Event::Usage(usage) = event {
                self.usage = usage.or(self.usage);
            }
        }
    }

    /// The provider has begun to answer.
    pub fn answered(&mut self) {
        if let Some(ticket) = &mut self.leave.ticket {
            ticket.answered();
            self.candidate.target.measure(self.began.elapsed());
            self.candidate.target.member.rests.end(self.candidate.model_key());
        }
    }

    /// Takes note of the terminal event, and moves the account of this attempt from there to the call's list.
    pub fn end(&mut self, terminal: &mut Event, attempts: &mut Vec<Attempt>) {
        let (listed, error) = match terminal {
            Event::Done(done) => (mem::take(&mut done.attempts), None),
            Event::Error(error) => (mem::take(&mut error.attempts), Some(&*error)),
            _ => return,
        };
        if let Some(error) = error {
            self.blame(error);
        }
        if listed.is_empty() {
            attempts.push(self.attempt(error));
        }
        attempts.extend(listed);
        let usage = attempts.last().map_or(self.usage, |attempt| attempt.usage);
        if let (Some(pass), Some(input)) = (self.leave.pass.take(), usage.input_tokens) {
            pass.settle(input.saturating_add(usage.output_tokens.unwrap_or(0)));
        }
        self.leave.ticket = None;
    }

    /// Stops the attempt, and gives the account of it.
    pub fn abandon(self, reason: &Error) -> Attempt {
        self.attempt(Some(reason))
    }

    fn attempt(&self, error: Option<&Error>) -> Attempt {
        Attempt {
            provider: self.candidate.target.member.name.clone(),
            model: self.candidate.model().map(str::to_owned),
            code: error.map(|error| error.code),
            message: error.map(|error| error.message.clone()),
            elapsed: self.began.elapsed(),
            usage: self.usage,
            cost_usd: self.usage.cost_usd.or_else(|| self.candidate.facts()?.prices?.cost(&self.usage)),
            sandbox: None,
        }
    }

    fn blame(&mut self, error: &Error) {
        let (member, fault, now) = (&self.candidate.target.member, Fault::of(error.code), Instant::now());
        tracing::debug!(provider = member.name, code = %error.code, "an attempt failed");
        let wait = match fault {
            Fault::RateLimit => Some(error.retry_after.unwrap_or_else(|| member.backoff(self.tries))),
            Fault::Passing | Fault::Lasting => error.retry_after,
            Fault::Adapter | Fault::Misfit | Fault::Caller => None,
        };
        if let Some(wait) = wait {
            member.account.wait(wait, now);
        }
        let Some(ticket) = &mut self.leave.ticket else { return };
        let callers_deadline =
            error.code == ErrorCode::Timeout && self.deadline.is_some_and(|deadline| now >= deadline);
        if callers_deadline || matches!(fault, Fault::Misfit | Fault::Caller) {
            return;
        }
        if let Some(next_home) = self.next_home.take() {
            next_home.make();
        }
        match fault {
            Fault::Passing | Fault::Adapter => {
                ticket.fail();
                self.candidate.target.measure((now - self.began).max(FAILURE_LATENCY));
            }
            Fault::Lasting => member.rests.begin(error.code, self.candidate.model_key(), now),
            _ => {}
        }
    }
}
