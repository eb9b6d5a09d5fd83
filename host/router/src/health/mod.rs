//! What the router remembers of each provider. All routes share it.

mod account;
mod breaker;
mod limiter;
mod rests;

use std::{sync::Arc, time::Duration};

pub(crate) use account::Account;
pub use breaker::BreakerState;
pub(crate) use breaker::{Breaker, BreakerPermit};
pub(crate) use limiter::{Limiter, RatePermit};
use rests::Rests;
use tokio::time::Instant;
use tolmach_core::{ErrorCode, Provider};

use crate::ProviderRouting;

/// A provider, its settings and its state.
pub(crate) struct Member {
    pub name: String,
    pub provider: Arc<dyn Provider>,
    pub settings: ProviderRouting,
    pub account: Arc<Account>,
    pub breaker: Arc<Breaker>,
    pub rests: Rests,
    pub limiter: Option<Arc<Limiter>>,
}

/// How a provider is doing, for metrics and readiness.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProviderStatus {
    /// Its name.
    pub name: String,
    /// Its breaker, which also reads as open during a long rest.
    pub breaker: BreakerState,
    /// How much longer its account must wait.
    pub wait: Option<Duration>,
}

impl Member {
    pub fn new(name: String, provider: Arc<dyn Provider>, settings: ProviderRouting, account: Arc<Account>) -> Self {
        let breaker = Arc::new(Breaker::new(name.clone(), settings.breaker));
        let rests = Rests::new(Duration::from_secs_f64(settings.breaker.long_rest));
        Self { name, provider, account, breaker, rests, limiter: Limiter::new(settings.rate), settings }
    }

    pub fn status(&self) -> ProviderStatus {
        let now = Instant::now();
        let breaker = if self.rests.is_resting(None, now) { BreakerState::Open } else { self.breaker.state(now) };
        ProviderStatus { name: self.name.clone(), breaker, wait: self.account.free_at(now).map(|free| free - now) }
    }

    /// The pause after a call's first, second, … failure here.
    pub fn backoff(&self, failures: u32) -> Duration {
        let doubled = self.settings.backoff * f64::from(1 << failures.saturating_sub(1).min(4));
        Duration::from_secs_f64(doubled * (1.0 - fastrand::f64() / 2.0))
    }
}

/// What a failure means for the call and for the provider.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// Worth another try, and counts toward the breaker.
    Transient,
    /// Worth another try once the account has waited.
    RateLimit,
    /// Needs a person to mend it, so the provider or its model takes a long rest.
    Persistent,
    /// The adapter misbehaved and would again. It counts toward the breaker.
    Adapter,
    /// Another model may fit the request.
    Unsuitable,
    /// It would fail anywhere.
    Caller,
}

impl Fault {
    pub fn of(code: ErrorCode) -> Self {
        use ErrorCode::*;
        match code {
            Unavailable | Timeout | BadResponse => Self::Transient,
            RateLimit => Self::RateLimit,
            Auth | Quota | ModelNotFound => Self::Persistent,
            ContextLength | Unsupported => Self::Unsuitable,
            InvalidRequest | ContentFilter | InvalidConfig | ProviderNotFound | Cancelled => Self::Caller,
            _ => Self::Adapter,
        }
    }
}
