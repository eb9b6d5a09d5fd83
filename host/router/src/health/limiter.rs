//! A provider's limits on requests, tokens and open calls, and the queue for them.

use std::{
    collections::VecDeque,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU32, Ordering::SeqCst},
    },
    time::Duration,
};

use smart_default::SmartDefault;
use tokio::sync::{Notify, Semaphore};
use tolmach_core::time::{Instant, before, sleep};

use crate::{Peers, RateConfig, SharedPermit, SharedRate, lock, peers::NamedPermit};

const MINUTE: Duration = Duration::from_secs(60);

pub(crate) struct Limiter {
    config: RateConfig,
    traffic: Arc<Traffic>,
    /// Set if replicas share the limits. Then they keep the counts, and only the queue is here.
    shared: Option<(Arc<dyn Peers>, SharedRate)>,
}

/// What has gone to a provider, and what waits to. It outlasts a change of the limits.
#[derive(SmartDefault)]
pub(crate) struct Traffic {
    load: Mutex<Load>,
    queued: AtomicU32,
    /// One permit, for the head of the queue. Semaphores are fair, so calls go in the order in which they came.
    #[default(Semaphore::new(1))]
    head: Semaphore,
    freed: Notify,
}

/// A log and not a token bucket, which would let twice the limit into one minute.
#[derive(Default)]
struct Load {
    open: u32,
    /// The last minute's charges, oldest first.
    charges: VecDeque<(Instant, u64)>,
    /// How many charges have left the log.
    expired: u64,
    tokens: u128,
}

/// A place in the queue, until it is dropped.
struct Place(Arc<Traffic>);

/// Admits one attempt, which counts as open until this is dropped.
pub(crate) enum RatePermit {
    Local(LocalPermit),
    Shared(Box<dyn SharedPermit>),
}

pub(crate) struct LocalPermit {
    limiter: Arc<Limiter>,
    /// The number of its charge, counted from the first that was ever logged.
    charge: u64,
}

impl Limiter {
    /// A limiter, if there is any limit.
    pub fn new(
        config: RateConfig,
        traffic: Arc<Traffic>,
        name: &str,
        peers: Option<Arc<dyn Peers>>,
    ) -> Option<Arc<Self>> {
        let shared = peers.map(|peers| (peers, SharedRate { name: name.into(), limits: config }));
        (config.concurrent.is_some() || counts_minutes(&config)).then(|| Arc::new(Self { config, traffic, shared }))
    }

    /// A permit, if there is room and nobody is waiting for it. A shared one must be among those acquired `ahead`.
    pub fn try_acquire(self: &Arc<Self>, tokens: u64, ahead: &mut Vec<NamedPermit>) -> Option<RatePermit> {
        let Some((_, rate)) = &self.shared else { return self.is_idle().then(|| self.take(tokens).ok())? };
        let (_, permit) = ahead.swap_remove(ahead.iter().position(|(name, _)| *name == rate.name)?);
        let is_enough = self.config.tokens_per_minute.is_none() || permit.tokens() >= tokens;
        is_enough.then(|| RatePermit::shared(permit, tokens))
    }

    /// Its limits, if they are shared and a new call need not queue for them.
    pub fn shared_rate(&self) -> Option<&SharedRate> {
        self.shared.as_ref().filter(|_| self.is_idle()).map(|(_, rate)| rate)
    }

    /// Asks the replicas once for a permit, if the limits are shared and nobody is waiting for one.
    pub fn ask(&self, tokens: u64) -> Option<impl Future<Output = Option<RatePermit>> + use<>> {
        let (peers, rate) = self.shared.as_ref().filter(|_| self.is_idle())?;
        let answer = peers.acquire(rate, tokens);
        Some(async move { Some(RatePermit::shared(answer.await.ok()?, tokens)) })
    }

    fn is_idle(&self) -> bool {
        self.traffic.queued.load(SeqCst) == 0
    }

    /// Joins the queue, unless it is full. Dropping the future leaves it.
    pub fn queue(self: &Arc<Self>, tokens: u64) -> Option<impl Future<Output = RatePermit> + use<>> {
        let limiter = self.clone();
        let ahead = self.traffic.queued.fetch_add(1, SeqCst);
        let place = Place(self.traffic.clone());
        (ahead < self.config.queue).then_some(async move {
            let _held = (place, limiter.traffic.head.acquire().await);
            while let Some((peers, rate)) = &limiter.shared {
                match peers.acquire(rate, tokens).await {
                    Ok(permit) => return RatePermit::shared(permit, tokens),
                    // It doesn't wake for a permit that is freed here, or the other replicas would never get one.
                    Err(pause) => sleep(pause.mul_f64(fastrand::f64())).await,
                }
            }
            loop {
                match limiter.take(tokens) {
                    Ok(permit) => return permit,
                    Err(next_expiry) => _ = before(next_expiry, limiter.traffic.freed.notified()).await,
                }
            }
        })
    }

    fn take(self: &Arc<Self>, tokens: u64) -> Result<RatePermit, Instant> {
        let config = &self.config;
        let now = Instant::now();
        let mut load = lock(&self.traffic.load);
        while let Some((_, tokens)) = load.charges.pop_front_if(|(time, _)| now >= *time + MINUTE) {
            load.tokens -= u128::from(tokens);
            load.expired += 1;
        }
        // A request that is over the limit by itself goes alone, rather than never.
        let tokens_fit = |limit: u64| load.tokens == 0 || load.tokens + u128::from(tokens) <= limit.into();
        if !(config.concurrent.is_none_or(|limit| load.open < limit)
            && config.requests_per_minute.is_none_or(|limit| load.charges.len() < limit as usize)
            && config.tokens_per_minute.is_none_or(tokens_fit))
        {
            return Err(load.charges.front().map_or(now, |&(time, _)| time) + MINUTE);
        }
        let charge = load.expired + load.charges.len() as u64;
        load.open += 1;
        if counts_minutes(config) {
            load.charges.push_back((now, tokens));
            load.tokens += u128::from(tokens);
        }
        Ok(RatePermit::Local(LocalPermit { limiter: self.clone(), charge }))
    }
}

fn counts_minutes(config: &RateConfig) -> bool {
    config.requests_per_minute.is_some() || config.tokens_per_minute.is_some()
}

impl RatePermit {
    fn shared(mut permit: Box<dyn SharedPermit>, tokens: u64) -> Self {
        permit.charge(tokens);
        Self::Shared(permit)
    }

    /// Puts the real number of tokens in place of the guess.
    pub fn settle(&mut self, tokens: u64) {
        match self {
            Self::Local(permit) => permit.settle(tokens),
            Self::Shared(permit) => permit.charge(tokens),
        }
    }
}

impl LocalPermit {
    fn settle(&self, tokens: u64) {
        let load = &mut *lock(&self.limiter.traffic.load);
        let place = self.charge.checked_sub(load.expired).filter(|_| counts_minutes(&self.limiter.config));
        if let Some((_, guess)) = place.and_then(|place| load.charges.get_mut(place as usize)) {
            load.tokens = load.tokens - u128::from(*guess) + u128::from(tokens);
            *guess = tokens;
        }
    }
}

impl Drop for LocalPermit {
    fn drop(&mut self) {
        lock(&self.limiter.traffic.load).open -= 1;
        self.limiter.traffic.freed.notify_one();
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.0.queued.fetch_sub(1, SeqCst);
    }
}
