//! The one interface to every kind of store.

use std::{fmt, ops::RangeInclusive, sync::Arc};

use jiff::civil::Date;
use tolmach_router::Peers;

use crate::{
    Call, Location, Permit, Refusal, StoreError, UsageRow,
    claim::{Claim, Scope},
    database,
    peers::{self, StorePeers},
    state::Shared,
    sync,
    usage::{summarise, usd},
};

/// Keeps keys' rates, budgets and usage. Clones share everything.
#[derive(Clone)]
pub struct Store {
    shared: Arc<Shared>,
    location: Option<Arc<Location>>,
}

/// How a [`Store`] is doing, for readiness and metrics.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Health {
    /// Why limits are local for now, if they are. It may name a path or a host.
    pub problem: Option<String>,
    /// The spend that is only in this process's memory.
    pub unwritten_usd: f64,
    /// How many exchanges with the database have succeeded.
    pub round_trips: u64,
}

impl Health {
    /// Whether the database is in use.
    pub fn is_up(&self) -> bool {
        self.problem.is_none()
    }
}

impl Store {
    /// A store that lasts only as long as its clones.
    pub fn memory() -> Self {
        Self { shared: Shared::new("".into(), false), location: None }
    }

    /// Opens a store, and reads what has been spent. A thread of its own then keeps it up to date.
    ///
    /// It fails only for what a person must mend: a newer format, or a password or certificate that is refused. If
    /// the database is merely out of reach, [`health`](Self::health) says so, and the store keeps trying.
    pub async fn open(location: &Location) -> Result<Self, StoreError> {
        let writer = getrandom::u64().map_err(|error| StoreError::new(location, error))?;
        let shared = Shared::new(format!("{writer:016x}").into(), matches!(location, Location::Valkey(_)));
        match sync::start(shared.clone(), location)?.await {
            Ok(Err(error)) if error.is_permanent => Err(error),
            Ok(_) => Ok(Self { shared, location: Some(Arc::new(location.clone())) }),
            Err(_) => Err(StoreError::stopped()),
        }
    }

    /// Admits a call, or says which limit it met.
    ///
    /// With Valkey it takes one round trip, and never more than a second. Otherwise it is ready at once.
    pub async fn admit(&self, call: Call<'_>) -> Result<Permit, Refusal> {
        let key: Arc<str> = call.key.into();
        let claim = Claim::new(Scope::Key(key.clone()), &call);
        if !self.shared.has_peers {
            return Ok(Permit::new(key, self.shared.claim_locally(claim)?, None));
        }
        let providers = peers::provider_claims(&self.shared, &call);
        let (hold, providers) = Box::pin(self.shared.claim(claim, providers)).await?;
        Ok(Permit::new(key, hold, peers::provider_permits(providers)))
    }

    /// What was used on these days, by day, key and model. It includes what this process has yet to write.
    pub async fn usage(&self, days: RangeInclusive<Date>) -> Result<Vec<UsageRow>, StoreError> {
        let stored = match &self.location {
            Some(location) => database::read(location, days.clone()).await?,
            None => Vec::new(),
        };
        let known = self.shared.lock().ledger.rows(&days);
        Ok(summarise(stored.into_iter().chain(known)))
    }

    /// How it is doing. This does no I/O.
    pub fn health(&self) -> Health {
        if self.location.is_none() {
            return Health::default();
        }
        let state = self.shared.lock();
        Health {
            problem: state.problem.clone(),
            unwritten_usd: usd(state.ledger.own_nanos - state.written_nanos),
            round_trips: state.round_trips,
        }
    }

    /// Writes all that has been settled, and reads what others have written. Call it before the process exits.
    pub async fn flush(&self) -> Result<(), StoreError> {
        if self.location.is_none() {
            return Ok(());
        }
        sync::flush(&self.shared).await.unwrap_or_else(|_| Err(StoreError::stopped()))
    }

    /// For `RouterBuilder::peers`, if the store is one that replicas share.
    pub fn peers(&self) -> Option<Arc<dyn Peers>> {
        self.shared.has_peers.then(|| Arc::new(StorePeers(self.shared.clone())) as _)
    }
}

/// What was used on these days, by day, key and model. It changes nothing, and a store that doesn't exist has no rows.
pub async fn read_usage(location: &Location, days: RangeInclusive<Date>) -> Result<Vec<UsageRow>, StoreError> {
    Ok(summarise(database::read(location, days).await?))
}

impl Default for Store {
    fn default() -> Self {
        Self::memory()
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Store").field("location", &self.location).finish_non_exhaustive()
    }
}
