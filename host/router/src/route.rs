//! A route's targets, and which of them suit a job.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use tolmach_core::{Error, ErrorCode, Job, JobKind, Result};

use crate::{
    Candidate, Choice, Redactor, Strategy,
    call::{Lane, Slot},
    config::{ASKED_NAME, split},
    health::Member,
    lock,
    sessions::Moves,
    strategy::digest,
};

pub(crate) struct Route {
    pub strategy: Arc<dyn Strategy>,
    pub usual: Vec<Arc<Target>>,
    pub last_resort: Option<Arc<Target>>,
    pub escalation: Option<Escalation>,
    pub race_after: Option<Duration>,
    pub moves: Moves,
}

pub(crate) struct Escalation {
    pub targets: Vec<Arc<Target>>,
    pub redactor: Arc<dyn Redactor>,
}

/// One entry in a route's lists.
pub(crate) struct Target {
    pub member: Arc<Member>,
    /// As the route has it: `PROVIDER` or `PROVIDER/MODEL`.
    pub label: String,
    latency: Mutex<Option<Duration>>,
}

impl Target {
    pub fn new(member: Arc<Member>, label: &str) -> Arc<Self> {
        Arc::new(Self { member, label: label.to_owned(), latency: Mutex::default() })
    }

    pub fn latency(&self) -> Option<Duration> {
        *lock(&self.latency)
    }

    pub fn measure(&self, time: Duration) {
        let mut average = lock(&self.latency);
        *average = Some(average.map_or(time, |average| (average * 3 + time) / 4));
    }

    /// The target as a candidate for a call that asked for this name.
    pub fn candidate(self: &Arc<Self>, job: JobKind, name: Option<&str>) -> Result<Candidate> {
        let asked = match split(&self.label).1 {
            Some(ASKED_NAME) => name,
            model => model,
        };
        let profile = self.member.provider.profile(asked)?;
        Ok(Candidate { target: self.clone(), asked: asked.map(str::to_owned), profile, job })
    }
}

impl Route {
    /// A route that only has an order.
    pub fn plain(strategy: Arc<dyn Strategy>, usual: Vec<Arc<Target>>) -> Self {
        Self { strategy, usual, last_resort: None, escalation: None, race_after: None, moves: Moves::default() }
    }

    /// The usual targets in the strategy's order.
    pub fn ranked(&self, choice: &Choice<'_>, name: Option<&str>) -> Result<Vec<Candidate>> {
        let mut candidates =
            self.usual.iter().map(|target| target.candidate(choice.job.kind(), name)).collect::<Result<_>>()?;
        self.strategy.order(choice, &mut candidates);
        Ok(candidates)
    }

    /// Every place that a job may go, in order. Those that are known not to suit it are ruled out already.
    pub fn plan(&self, job: &Job, kind: JobKind, session: Option<&str>, name: Option<&str>) -> Result<Vec<Slot>> {
        let mut usual = self.ranked(&Choice { job, session }, name)?;
        if let Some(moved_to) = session.and_then(|session| self.moves.target_of(digest(session, ""))) {
            usual.sort_by_key(|candidate| !Arc::ptr_eq(&candidate.target, &moved_to));
        }
        let mut slots: Vec<_> = usual.into_iter().map(|candidate| Slot::new(candidate, Lane::Usual)).collect();
        if let Some(target) = &self.last_resort {
            slots.push(Slot::new(target.candidate(job.kind(), name)?, Lane::LastResort));
        }
        if slots.is_empty() {
            return Err(Error::new(ErrorCode::Unsupported, "the route's strategy leaves no provider for this request"));
        }
        // A count of tokens is not worth letting a prompt out for.
        for target in self.escalation.iter().filter(|_| kind != JobKind::Tokens).flat_map(|to| &to.targets) {
            slots.push(Slot::new(target.candidate(job.kind(), name)?, Lane::Escalation));
        }
        if kind != JobKind::Tokens {
            rule_out_misfits(&mut slots, job);
        }
        Ok(slots)
    }
}

fn rule_out_misfits(slots: &mut [Slot], job: &Job) {
    let needs = job.needs();
    let tokens = match job {
        Job::Text(request) if slots.iter().any(|slot| slot.candidate.context_tokens().is_some()) => {
            request.rough_tokens()
        }
        _ => 0,
    };
    for slot in slots.iter_mut() {
        let candidate = &slot.candidate;
        if let Err(error) = candidate.profile.admit(job.kind(), &needs, candidate.model()) {
            slot.rule_out(error);
        } else if let Some(most) = candidate.context_tokens().filter(|&most| tokens / 2 > most) {
            let message = format!("the prompt has about {tokens} tokens, and the model reads {most}");
            slot.rule_out(Error::new(ErrorCode::ContextLength, message));
        }
    }
    // The count is a guess. Where it is near a model's limit, the vendor decides, but only after larger models.
    slots.sort_by_key(|slot| (slot.lane, slot.candidate.context_tokens().is_some_and(|most| tokens > most)));
}
