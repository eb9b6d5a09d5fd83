//! The store as a router's way to the routers of other replicas.

use std::{sync::Arc, time::Duration};

use futures_util::{FutureExt, future::BoxFuture};
use tokio::time::Instant;
use tolmach_router::{Peers, RatePermits, SharedPermit, SharedRate, WeakRouter};

use crate::{
    Call, Estimate, Limit, Limits,
    claim::{Claim, Scope},
    database::Note,
    permit::Hold,
    state::Shared,
    sync::INTERVAL,
};

/// While the database is out of reach, the oldest notes beyond these are dropped.
const MAX_UNSENT_NOTES: usize = 8192;
/// How often a provider's queue asks whether a call has ended.
const PLACE_INTERVAL: Duration = Duration::from_millis(50);

pub(crate) struct StorePeers(pub Arc<Shared>);

impl Peers for StorePeers {
    fn join(&self, router: WeakRouter) {
        let mut state = self.0.lock();
        state.routers.retain(WeakRouter::is_alive);
        state.routers.push(router);
        state.has_new_router = true;
        self.0.wake.notify_one();
    }

    fn publish(&self, text: String, lasts: Duration) {
        let mut state = self.0.lock();
        if state.notes.len() >= MAX_UNSENT_NOTES {
            state.notes.pop_front();
        }
        state.notes.push_back(Note { text, expires: Instant::now() + lasts });
        self.0.wake.notify_one();
    }

    fn acquire(&self, rate: &SharedRate, tokens: u64) -> BoxFuture<'static, Result<Box<dyn SharedPermit>, Duration>> {
        let shared = self.0.clone();
        let claim = claim(rate, tokens);
        let acquire = async move {
            match shared.claim(claim, Vec::new()).await {
                Ok((hold, _)) => Ok(Box::new(hold) as Box<dyn SharedPermit>),
                Err(refusal) if refusal.limit == Limit::Concurrent => Err(PLACE_INTERVAL),
                // A call that ends below its estimate makes room early.
                Err(refusal) => Err(refusal.retry_after.clamp(PLACE_INTERVAL, INTERVAL)),
            }
        };
        acquire.boxed()
    }
}

impl SharedPermit for Hold {
    fn tokens(&self) -> u64 {
        self.tokens()
    }

    fn charge(&mut self, tokens: u64) {
        self.charge(tokens);
    }
}

/// The newest router that is still in use.
pub(crate) fn router(shared: &Shared) -> Option<WeakRouter> {
    shared.lock().routers.iter().rfind(|router| router.is_alive()).cloned()
}

/// A claim on each limited provider that a call may go to first. The router gives back those that it doesn't use.
pub(crate) fn provider_claims(shared: &Shared, call: &Call<'_>) -> Vec<Claim> {
    let rates = router(shared).map(|router| router.rates(call.model)).unwrap_or_default();
    rates.iter().map(|rate| claim(rate, call.estimate.tokens)).collect()
}

pub(crate) fn provider_permits(holds: Vec<Hold>) -> Option<Arc<RatePermits>> {
    let named = |hold: Hold| {
        let (Scope::Provider(name) | Scope::Key(name)) = hold.scope().clone();
        (name, Box::new(hold) as Box<dyn SharedPermit>)
    };
    (!holds.is_empty()).then(|| Arc::new(holds.into_iter().map(named).collect()))
}

fn claim(rate: &SharedRate, tokens: u64) -> Claim {
    let limits = Limits {
        requests_per_minute: rate.limits.requests_per_minute,
        tokens_per_minute: rate.limits.tokens_per_minute,
        concurrent: rate.limits.concurrent,
        budget: None,
    };
    let call = Call { limits, estimate: Estimate { tokens, usd: 0.0 }, ..Call::default() };
    Claim::new(Scope::Provider(rate.name.clone()), &call)
}
