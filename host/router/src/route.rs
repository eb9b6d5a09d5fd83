//! A route's targets and rules.

use std::{sync::Arc, time::Duration};

use tolmach_core::Result;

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

    /// The primary targets in the strategy's order.
    pub fn ranked(&self, choice: &Choice<'_>, name: Option<&str>) -> Result<Vec<Candidate>> {
        let candidates = self.primary.iter().map(|target| Candidate::new(target, choice.job.kind(), name));
        let mut candidates = candidates.collect::<Result<_>>()?;
        self.strategy.order(choice, &mut candidates);
        Ok(candidates)
    }
}
