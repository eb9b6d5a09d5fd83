//! A provider's breakers: one for each model, and one for reaching the provider at all.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use tolmach_core::time::Instant;

use super::{
    MAX_MODELS,
    breaker::{Breaker, BreakerPermit, BreakerState, Policy},
};
use crate::{BreakerConfig, lock};

#[derive(Default)]
pub(crate) struct Circuits {
    provider: Arc<Breaker>,
    models: Mutex<BTreeMap<String, Arc<Breaker>>>,
}

pub(crate) struct Breakers {
    policy: Arc<Policy>,
    circuits: Arc<Circuits>,
}

/// What both breakers grant to one attempt.
pub(crate) struct BreakerPermits {
    pub provider: BreakerPermit,
    pub model: BreakerPermit,
}

impl Breakers {
    pub fn new(provider: &str, config: BreakerConfig, circuits: Arc<Circuits>) -> Self {
        Self { policy: Arc::new(Policy::new(provider.to_owned(), config)), circuits }
    }

    /// Lets an attempt through, or says how soon a call with no other choice might be.
    pub fn admit(&self, model: &str, no_other_choice: bool, now: Instant) -> Result<BreakerPermits, Duration> {
        let provider = self.circuits.provider.admit(&self.policy, no_other_choice, now)?;
        let model = self.of_model(model, now).admit(&self.policy, no_other_choice, now)?;
        Ok(BreakerPermits { provider, model })
    }

    /// The provider's state, or while that is closed, the model's.
    pub fn state(&self, model: &str, now: Instant) -> BreakerState {
        let of_model = lock(&self.circuits.models).get(model).map(|breaker| breaker.state(&self.policy, now));
        match self.circuits.provider.state(&self.policy, now) {
            BreakerState::Closed => of_model.unwrap_or(BreakerState::Closed),
            state => state,
        }
    }

    /// The models whose own breakers are not closed.
    pub fn tripped(&self, now: Instant) -> Vec<String> {
        let models = lock(&self.circuits.models);
        let tripped = models.iter().filter(|(_, breaker)| breaker.state(&self.policy, now) != BreakerState::Closed);
        tripped.map(|(name, _)| name.clone()).collect()
    }

    fn of_model(&self, model: &str, now: Instant) -> Arc<Breaker> {
        let mut models = lock(&self.circuits.models);
        if let Some(breaker) = models.get(model) {
            return breaker.clone();
        }
        if models.len() >= MAX_MODELS {
            // Half go at once, so that a flood of names doesn't pay for a sort each.
            let mut kept: Vec<_> = std::mem::take(&mut *models).into_iter().collect();
            kept.sort_by_cached_key(|(_, breaker)| breaker.worth(&self.policy, now));
            models.extend(kept.drain(MAX_MODELS / 2..));
        }
        models.entry(model.to_owned()).or_insert_with(|| Arc::new(Breaker::of_model(model))).clone()
    }
}
