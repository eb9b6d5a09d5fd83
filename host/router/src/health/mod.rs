//! What the router remembers of each provider and its models. All routes share it.

mod breaker;
mod breakers;
mod fault;
mod limiter;
mod pauses;
mod store;

use std::{collections::BTreeSet, sync::Arc, time::Duration};

pub use breaker::BreakerState;
pub(crate) use breakers::BreakerPermits;
use breakers::Breakers;
pub(crate) use fault::{Fault, scope};
pub(crate) use limiter::{Limiter, RatePermit};
use pauses::Pauses;
pub(crate) use store::Store;
use tolmach_core::{JobKind, Provider, time::Instant};

use crate::{Peers, ProviderRouting, peers::Note, strategy::digest};

/// Callers choose the names of models, so a provider's health is kept for only so many, under names of this length.
const MAX_MODELS: usize = 512;
const MAX_NAME_BYTES: usize = 512;

/// A provider, its settings and its state.
pub(crate) struct Member {
    pub name: String,
    pub provider: Arc<dyn Provider>,
    pub settings: ProviderRouting,
    /// The waits that the vendor asked of its account.
    pub waits: Arc<Pauses>,
    /// Long rests, after failures that need a person to mend them.
    pub rests: Arc<Pauses>,
    pub breakers: Breakers,
    pub limiter: Option<Arc<Limiter>>,
    /// What its waits are kept under, here and at other replicas.
    account: String,
    peers: Option<Arc<dyn Peers>>,
}

/// How a provider is doing, for metrics and readiness.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProviderStatus {
    /// Its name.
    pub name: String,
    /// The breaker that a call to its default model meets. It also reads as open while the whole provider rests.
    pub breaker: BreakerState,
    /// How much longer such a call must wait.
    pub wait: Option<Duration>,
    /// The models that wait, rest or have tripped a breaker of their own. Callers may have chosen their names.
    pub models: Vec<ModelStatus>,
}

/// How one model of a provider is doing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelStatus {
    /// Its name.
    pub name: String,
    /// Its breaker, which also reads as open during a long rest.
    pub breaker: BreakerState,
    /// How much longer it must wait.
    pub wait: Option<Duration>,
}

impl Member {
    /// It takes up what the store holds for a provider of this name and identity.
    pub fn new(
        name: &str,
        identity: &str,
        provider: Arc<dyn Provider>,
        settings: ProviderRouting,
        store: &Store,
        peers: Option<Arc<dyn Peers>>,
    ) -> Self {
        // Other replicas see this, and an identity may hold what they should not.
        let key = format!("{name:?} {:016x}", digest(identity, ""));
        let account = settings.account.as_ref().map_or_else(|| key.clone(), |account| format!("account {account}"));
        Self {
            name: name.to_owned(),
            provider,
            waits: store.waits.get(&account),
            rests: store.rests.get(&key),
            breakers: Breakers::new(name, settings.breaker, store.circuits.get(&key)),
            limiter: Limiter::new(settings.rate, store.traffic.get(&key), &key, peers.clone()),
            settings,
            account,
            peers,
        }
    }

    /// Has every replica leave one model of the account alone, or all.
    pub fn begin_wait(&self, model: Option<&str>, wait: Duration) {
        self.waits.begin(model, Instant::now() + wait);
        if let Some(peers) = &self.peers {
            Note::Wait { account: self.account.clone(), model: model.map(Into::into) }.publish(&**peers, wait);
        }
    }

    pub fn status(&self) -> ProviderStatus {
        let now = Instant::now();
        let wait = |model: &str| self.waits.end_of(Some(model), now).map(|end| end - now);
        let breaker = |model: &str, rest: Option<Instant>| match rest {
            Some(_) => BreakerState::Open,
            None => self.breakers.state(model, now),
        };
        let names = [self.waits.models(now), self.rests.models(now), self.breakers.tripped(now)];
        let models = BTreeSet::from_iter(names.concat()).into_iter().map(|name| ModelStatus {
            breaker: breaker(&name, self.rests.end_of(Some(&name), now)),
            wait: wait(&name),
            name,
        });
        let default_model = self.provider.profile(None).ok().and_then(|profile| profile.default_model.clone());
        let default_model = model_key(default_model.as_deref(), JobKind::Text);
        ProviderStatus {
            name: self.name.clone(),
            breaker: breaker(default_model, self.rests.end_of(None, now)),
            wait: wait(default_model),
            models: models.collect(),
        }
    }

    /// The pause after a call's first, second, … failure here.
    pub fn backoff(&self, failures: u32) -> Duration {
        let doubled = self.settings.backoff * f64::from(1 << failures.saturating_sub(1).min(4));
        Duration::from_secs_f64(doubled * (1.0 - fastrand::f64() / 2.0))
    }
}

/// What a model's health is kept under. A job stands for its own default model.
pub(crate) fn model_key(model: Option<&str>, job: JobKind) -> &str {
    model.map_or(job.as_str(), |name| &name[..name.floor_char_boundary(MAX_NAME_BYTES)])
}
