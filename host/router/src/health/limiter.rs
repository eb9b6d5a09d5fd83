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
use tokio::{
    sync::{Notify, Semaphore},
    time::{Instant, timeout_at},
};

use crate::{RateConfig, lock};

const MINUTE: Duration = Duration::from_secs(60);

pub(crate) struct Limiter {
    config: RateConfig,
    traffic: Arc<Traffic>,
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
pub(crate) struct RatePermit {
    limiter: Arc<Limiter>,
    /// The number of its charge, counted from the first that was ever logged.
    charge: u64,
}

impl Limiter {
    /// A limiter, if there is any limit.
    pub fn new(config: RateConfig, traffic: Arc<Traffic>) -> Option<Arc<Self>> {
        (config.concurrent.is_some() || counts_minutes(&config)).then(|| Arc::new(Self { config, traffic }))
    }

    /// A permit, if there is room and nobody is waiting for it.
    pub fn try_acquire(self: &Arc<Self>, tokens: u64) -> Option<RatePermit> {
        if self.traffic.queued.load(SeqCst) == 0 { self.take(tokens).ok() } else { None }
    }

    /// Joins the queue, unless it is full. Dropping the future leaves it.
    pub fn queue(self: &Arc<Self>, tokens: u64) -> Option<impl Future<Output = RatePermit> + use<>> {
        let limiter = self.clone();
        let ahead = self.traffic.queued.fetch_add(1, SeqCst);
        let place = Place(self.traffic.clone());
        (ahead < self.config.queue).then_some(async move {
            let _held = (place, limiter.traffic.head.acquire().await);
            loop {
                match limiter.take(tokens) {
                    Ok(permit) => return permit,
                    Err(next_expiry) => _ = timeout_at(next_expiry, limiter.traffic.freed.notified()).await,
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
        Ok(RatePermit { limiter: self.clone(), charge })
    }
}

fn counts_minutes(config: &RateConfig) -> bool {
    config.requests_per_minute.is_some() || config.tokens_per_minute.is_some()
}

impl RatePermit {
    /// Puts the real number of tokens in place of the guess.
    pub fn settle(&self, tokens: u64) {
        let load = &mut *lock(&self.limiter.traffic.load);
        let place = self.charge.checked_sub(load.expired).filter(|_| counts_minutes(&self.limiter.config));
        if let Some((_, guess)) = place.and_then(|place| load.charges.get_mut(place as usize)) {
            load.tokens = load.tokens - u128::from(*guess) + u128::from(tokens);
            *guess = tokens;
        }
    }
}

impl Drop for RatePermit {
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
