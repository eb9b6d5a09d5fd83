//! What a router shares with the routers of other replicas: providers' rates, vendors' waits and sessions.

use std::{
    any::Any,
    mem,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};

use crate::{RateConfig, WeakRouter, lock};

/// A router's way to the routers of other replicas. `tolmach-store` has one over Valkey.
pub trait Peers: Send + Sync {
    /// Called for each router that is built. From then on it is to [hear](WeakRouter::hear) every note that still lasts.
    fn join(&self, router: WeakRouter);

    /// Passes a note to every replica. It must not block.
    fn publish(&self, note: String, lasts: Duration);

    /// Asks for room for one attempt of about so many tokens. If there is none, it says how soon to ask again.
    fn acquire(&self, rate: &SharedRate, tokens: u64) -> BoxFuture<'static, Result<Box<dyn SharedPermit>, Duration>>;
}

/// A provider's limits, for all replicas together.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SharedRate {
    /// It is the same at each replica whose provider has the same name and identity.
    pub name: Arc<str>,
    /// The limits. Each replica has its own queue.
    pub limits: RateConfig,
}

/// Room for one attempt, which counts as open until this is dropped. If it was never charged, it counts as nothing.
pub trait SharedPermit: Send + Sync {
    /// How many tokens it was granted for.
    fn tokens(&self) -> u64;

    /// Counts it as one request of so many tokens, in place of any earlier count.
    fn charge(&mut self, tokens: u64);
}

/// Permits that were acquired ahead of a call, by the names of their rates, to save it a round trip.
pub struct RatePermits(Mutex<Vec<NamedPermit>>);

pub(crate) type NamedPermit = (Arc<str>, Box<dyn SharedPermit>);

impl FromIterator<NamedPermit> for RatePermits {
    fn from_iter<I: IntoIterator<Item = NamedPermit>>(permits: I) -> Self {
        Self(Mutex::new(permits.into_iter().collect()))
    }
}

impl RatePermits {
    /// Takes those in a call's options.
    pub(crate) fn take(permits: Option<Arc<dyn Any + Send + Sync>>) -> Vec<NamedPermit> {
        let permits = permits.as_deref().and_then(|permits| permits.downcast_ref::<Self>());
        permits.map(|permits| mem::take(&mut *lock(&permits.0))).unwrap_or_default()
    }
}

/// What replicas tell each other. Those of different releases must understand each other, or ignore the note.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Note {
    Wait { account: String, model: Option<String> },
    Move { table: String, session: u64, to: String },
}

impl Note {
    pub fn publish(&self, peers: &dyn Peers, lasts: Duration) {
        if let Ok(text) = serde_json::to_string(self) {
            peers.publish(text, lasts);
        }
    }
}
