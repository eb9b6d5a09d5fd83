//! A route's targets and rules.

use std::{sync::Arc, time::Duration};

use tolmach_core::Result;

use crate::{Candidate, Choice, Redactor, Strategy, sessions::Moves, target::Target};

pub(crate) struct Route {
    pub strategy: Arc<dyn Strategy>,
    pub primary: Vec<Arc<Target>>,
    pub last_resort: Option<Arc<Target>>,
    pub escalation: Option<Escalation>,
    pub race_after: Option<Duration>,
    pub moves: Arc<Moves>,
}

pub(crate) struct Escalation {
    pub targets: Vec<Arc<Target>>,
    pub redactor: Arc<dyn Redactor>,
}

impl Route {
    /// A route that only has an order.
    pub fn plain(strategy: Arc<dyn Strategy>, primary: Vec<Arc<Target>>) -> Self {
        Self { strategy, primary, last_resort: None, escalation: None, race_after: None, moves: Arc::default() }
    }

    /// The primary targets in the strategy's order.
    pub fn ranked(&self, choice: &Choice<'_>, name: Option<&str>) -> Result<Vec<Candidate>> {
        let candidates = self.primary.iter().map(|target| Candidate::new(target, choice.job.kind(), name));
        let mut candidates = candidates.collect::<Result<_>>()?;
        self.strategy.order(choice, &mut candidates);
        Ok(candidates)
    }
}
