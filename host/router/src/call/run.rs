//! The retry loop: everything up to a call's first content.

use std::{
    future::{pending, poll_fn},
    mem,
    sync::Arc,
    task::Poll,
    time::Duration,
};

use futures_util::{FutureExt, future::select_all};
use tokio::time::{Instant, sleep, sleep_until};
use tolmach_core::{Attempt, CallOptions, Error, ErrorCode, Event, Job, Warning};

use super::{
    Flight, Lane, Slot, Work,
    schedule::{Leave, Next, Schedule, Wait},
    slot::all_failed,
};
use crate::{
    health::{Fault, Pass},
    pair_tool_calls,
    route::Route,
    sessions::Move,
    strategy::digest,
};

/// An attempt that says this much with no content is passed on as it is, so that holding back costs little memory.
const MAX_HELD: usize = 256;
/// How long an interrupted provider has to end its stream itself, which keeps its own account of the attempt.
const GRACE: Duration = Duration::from_millis(250);

pub(super) struct Run {
    route: Arc<Route>,
    schedule: Schedule,
    /// What each attempt gets a copy of. The last one that could be made takes it.
    work: Option<Work>,
    options: CallOptions,
    flights: Vec<Flight>,
    race_at: Option<Instant>,
    attempts: Vec<Attempt>,
    warnings: Vec<Warning>,
    /// The usage and warnings of the latest failure, for the caller if no other attempt follows.
    remains: Vec<Event>,
    redacted: bool,
}

/// What a [`Run`] has for the caller.
pub(super) enum Step {
    /// Signs of life; the run goes on.
    Progress(Vec<Event>),
    /// The first events of the attempt that answers, and the attempts before it.
    Answer(Vec<Event>, Box<Flight>, Vec<Attempt>),
    /// The last events of a call that has failed.
    Failure(Vec<Event>),
}

impl Run {
    pub fn new(route: Arc<Route>, slots: Vec<Slot>, mut work: Work, options: CallOptions) -> Box<Self> {
        let warnings = match work.job_mut() {
            Some(Job::Text(request)) => pair_tool_calls(&mut request.messages),
            _ => Vec::new(),
        };
        let counts_tokens = slots.iter().any(|slot| slot.candidate.settings().rate.tokens_per_minute.is_some());
        let schedule = Schedule {
            slots,
            deadline: options.deadline,
            guarded: matches!(work, Work::Job(_)),
            sticky: options.session.is_some(),
            tokens: if counts_tokens { work.rough_tokens() } else { 0 },
        };
        let (flights, attempts, remains) = Default::default();
        let (work, race_at, redacted) = (Some(work), None, false);
        Box::new(Self { route, schedule, work, options, flights, race_at, attempts, warnings, remains, redacted })
    }

    pub async fn step(&mut self) -> Step {
        loop {
            let step = match self.next_batch().await {
                Ok((flight, batch)) => self.receive(flight, batch),
                Err(error) => Some(self.fail(error)),
            };
            if let Some(step) = step {
                return step;
            }
        }
    }

    /// Starts attempts as they become due, until one has something to say.
    async fn next_batch(&mut self) -> Result<(usize, Vec<Event>), Error> {
        let mut turn = None;
        while self.flights.is_empty() {
            if let Some(interruption) = self.options.interrupted().now_or_never() {
                return Err(interruption);
            }
            match self.schedule.next(turn.take()) {
                Next::Start(slot, leave) => self.launch(slot, leave),
                Next::GiveUp => return Err(all_failed(&self.schedule.slots, Instant::now())),
                Next::Wait(wait) => tokio::select! {
                    biased;
                    interruption = self.options.interrupted() => return Err(interruption),
                    granted = sit_out(wait) => turn = granted,
                },
            }
        }
        loop {
            let arrival = poll_fn(|context| {
                let mut flights = self.flights.iter_mut().enumerate();
                let arrived = flights.find_map(|(index, flight)| match flight.events.poll_batch(context) {
                    Poll::Ready(batch) => Some((index, batch?)),
                    Poll::Pending => None,
                });
                arrived.map_or(Poll::Pending, Poll::Ready)
            });
            tokio::select! {
                biased;
                arrived = arrival => return Ok(arrived),
                interruption = self.options.interrupted().then(|error| sleep(GRACE).map(|()| error)) => {
                    return Err(interruption);
                }
                () = until(self.race_at) => self.race(),
            }
        }
    }

    fn race(&mut self) {
        self.race_at = None;
        if self.options.interrupted().now_or_never().is_none()
            && let Some((slot, leave)) = self.schedule.rival()
        {
            self.launch(slot, leave);
        }
    }

    fn launch(&mut self, index: usize, leave: Leave) {
        if self.schedule.slots[index].lane == Lane::Escalation
            && let Err(refusal) = self.redact()
        {
            return self.schedule.slots.iter_mut().for_each(|slot| slot.rule_out(refusal.clone()));
        }
        let slots = &mut self.schedule.slots;
        (slots[index].tries, slots[index].flying) = (slots[index].tries + 1, true);
        let work = if slots.iter().any(Slot::has_tries_left) { self.work.clone() } else { self.work.take() };
        let work = work.expect("it is taken only when no slot has a try left");
        self.flights.push(Flight::start(index, &slots[index], leave, work, &self.options));
        self.remains.clear();
        self.plan_race();
    }

    fn plan_race(&mut self) {
        self.race_at = match (&self.flights[..], self.route.race_after) {
            ([lone], Some(after)) if self.schedule.guarded => Some(lone.began + after),
            _ => None,
        };
    }

    /// Nothing is tried after an escalation but another, so the original can go.
    fn redact(&mut self) -> Result<(), Error> {
        if let (Some(escalation), Some(job)) = (&self.route.escalation, self.work.as_mut().and_then(Work::job_mut))
            && !mem::replace(&mut self.redacted, true)
        {
            escalation.redactor.redact(job)?;
        }
        Ok(())
    }

    fn receive(&mut self, index: usize, mut batch: Vec<Event>) -> Option<Step> {
        let flight = &mut self.flights[index];
        flight.note_usage(&batch);
        let commits = |event: &Event| event.is_content() || matches!(event, Event::Accepted { .. } | Event::Done(_));
        let failed = matches!(batch.last(), Some(Event::Error(_)));
        if batch.iter().any(commits) || (!failed && flight.held.len() + batch.len() > MAX_HELD) {
            return Some(self.commit(index, batch));
        }
        if failed {
            return self.fall_back(index, batch);
        }
        let progress: Vec<_> = batch.extract_if(.., |event| matches!(event, Event::Progress(_))).collect();
        flight.held.append(&mut batch);
        (!progress.is_empty()).then_some(Step::Progress(progress))
    }

    fn commit(&mut self, index: usize, mut batch: Vec<Event>) -> Step {
        let mut winner = Box::new(self.flights.remove(index));
        winner.answered();
        let slot = &self.schedule.slots[winner.slot];
        match slot.lane {
            Lane::Usual => self.settle_session(&mut winner),
            Lane::LastResort => {
                self.warnings.push(Warning::new("last-resort", format!("{} answers as the last resort", slot.label())));
            }
            Lane::Escalation => {
                let message = format!("no local model can take the request, so {} got it, redacted", slot.label());
                self.warnings.push(Warning::new("escalated", message));
            }
        }
        for loser in self.flights.drain(..) {
            if loser.began < winner.began {
                loser.candidate.target.measure(loser.began.elapsed());
            }
            self.attempts.push(loser.abandon(&Error::new(ErrorCode::Cancelled, "another provider answered first")));
        }
        if !(self.warnings.is_empty() && winner.held.is_empty()) {
            batch.splice(..0, self.warnings.drain(..).map(Event::Warning).chain(mem::take(&mut winner.held)));
        }
        Step::Answer(batch, winner, mem::take(&mut self.attempts))
    }

    /// Moves the call's session to the winner if its own provider has failed. Losing a race is no failure.
    fn settle_session(&self, winner: &mut Flight) {
        let Some(session) = self.options.session.as_deref().filter(|_| self.schedule.guarded) else { return };
        let (slots, session) = (&self.schedule.slots, digest(session, ""));
        let move_to = |slot: &Slot| Move { route: self.route.clone(), session, to: slot.candidate.target.clone() };
        if slots.iter().find(|slot| !slot.is_misfit()).is_some_and(|home| !home.flying) {
            move_to(&slots[winner.slot]).make();
        }
        winner.next_home = slots.iter().find(|slot| slot.lane == Lane::Usual && !slot.flying && !slot.out).map(move_to);
    }

    /// Deals with an attempt that failed before any content. Gives a step only if that ends the call.
    fn fall_back(&mut self, index: usize, mut batch: Vec<Event>) -> Option<Step> {
        let mut flight = self.flights.remove(index);
        flight.end(batch.last_mut()?, &mut self.attempts);
        let Some(Event::Error(error)) = batch.pop() else { return None };
        self.remains = mem::take(&mut flight.held);
        self.remains.append(&mut batch);
        self.plan_race();

        let slots = &mut self.schedule.slots;
        let slot = &mut slots[flight.slot];
        (slot.flying, slot.error) = (false, Some(error.clone()));
        match Fault::of(error.code) {
            // One vendor's refusal is no reason to drop a rival that is still at work.
            Fault::Caller if self.flights.is_empty() => return Some(self.fail(error)),
            Fault::Caller => slots.iter_mut().for_each(|slot| slot.out = true),
            Fault::Passing => slot.not_before = Some(Instant::now() + slot.candidate.target.member.backoff(slot.tries)),
            Fault::RateLimit => {}
            Fault::Lasting | Fault::Adapter => slot.out = true,
            Fault::Misfit => {
                slot.out = true;
                if let (ErrorCode::ContextLength, Some(too_few)) = (error.code, slot.candidate.context_tokens()) {
                    let reason = Error::new(error.code, format!("the prompt has more than {too_few} tokens"));
                    let no_larger = |slot: &Slot| slot.candidate.context_tokens().is_some_and(|most| most <= too_few);
                    slots.iter_mut().filter(|slot| no_larger(slot)).for_each(|slot| slot.rule_out(reason.clone()));
                }
            }
        }
        None
    }

    fn fail(&mut self, mut error: Error) -> Step {
        for mut flight in self.flights.drain(..) {
            self.remains = mem::take(&mut flight.held);
            self.attempts.push(flight.abandon(&error));
        }
        error.attempts = self.schedule.slots.iter().filter_map(Slot::refusal).chain(self.attempts.drain(..)).collect();
        let remains = self.remains.drain(..).filter(|event| matches!(event, Event::Usage(_) | Event::Warning(_)));
        Step::Failure(self.warnings.drain(..).map(Event::Warning).chain(remains).chain([Event::Error(error)]).collect())
    }
}

/// Waits until a slot may be ready. If that is because its turn in a queue has come, gives the pass.
async fn sit_out(wait: Wait) -> Option<(usize, Pass)> {
    let turn = async { if wait.queues.is_empty() { pending().await } else { select_all(wait.queues).await.0 } };
    tokio::select! {
        biased;
        turn = turn => Some(turn),
        () = until(wait.until) => None,
    }
}

async fn until(time: Option<Instant>) {
    match time {
        Some(time) => sleep_until(time).await,
        None => pending().await,
    }
}
