//! A route's targets and rules.

use std::{sync::Arc, time::Duration};

use tolmach_core::{Destination, JobKind, Result};

use crate::{Candidate, Choice, Redactor, Strategy, sessions::Sessions, target::Target};

pub(crate) struct Route {
    pub strategy: Arc<dyn Strategy>,
    pub primary: Vec<Arc<Target>>,
    pub last_resort: Option<Arc<Target>>,
    pub escalation: Option<Escalation>,
    pub race_after: Option<Duration>,
    pub moves: Arc<Sessions>,
    /// Which target gave an answer that its vendor stores, by the answer's ids.
    pub holders: Arc<Sessions>,
    pub job_use: JobUse,
}

/// What a route's strategy does with the job. A relayed request is read into one only if that is needed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum JobUse {
    None,
    /// It compares prices, and can do without.
    Estimate,
    /// The embedder's code may keep a job from some providers, so a request that can't be read for it must fail.
    Decide,
}

pub(crate) struct Escalation {
    pub targets: Vec<Arc<Target>>,
    pub redactor: Arc<dyn Redactor>,
}

impl Route {
    /// A route that only has an order.
    pub fn plain(strategy: Arc<dyn Strategy>, primary: Vec<Arc<Target>>) -> Self {
        Self {
            strategy,
            primary,
            last_resort: None,
            escalation: None,
            race_after: None,
            moves: Arc::default(),
            holders: Arc::default(),
            job_use: JobUse::None,
        }
    }

    /// Every target that may get a job, whatever the strategy and the providers' health.
    pub fn destinations(&self, job: JobKind, name: Option<&str>) -> Result<Vec<Destination>> {
        let escalations = self.escalation.iter().flat_map(|escalation| &escalation.targets);
        let targets = self.primary.iter().chain(&self.last_resort).chain(escalations);
        let mut candidates = targets.map(|target| Candidate::new(target, job, name)).collect::<Result<Vec<_>>>()?;
        // Any provider may be asked for a count, which the host can make for it.
        let does_job = |candidate: &Candidate| job == JobKind::Tokens || candidate.profile.jobs.contains(&job);
        if candidates.iter().any(does_job) {
            candidates.retain(does_job);
        }
        // A count is for the model that would get the text.
        let destination = |mut candidate: Candidate| {
            candidate.job = if job == JobKind::Tokens { JobKind::Text } else { job };
            let model = candidate.model().map(Into::into);
            Destination { provider: candidate.provider().into(), model, facts: candidate.facts() }
        };
        Ok(candidates.into_iter().map(destination).collect())
    }

    /// The primary targets in the strategy's order.
    pub fn ranked(&self, choice: &Choice<'_>, name: Option<&str>) -> Result<Vec<Candidate>> {
        let candidates = self.primary.iter().map(|target| Candidate::new(target, choice.job.kind(), name));
        let mut candidates = candidates.collect::<Result<_>>()?;
        self.strategy.order(choice, &mut candidates);
        Ok(candidates)
    }
}
