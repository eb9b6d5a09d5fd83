//! One circuit breaker.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
    time::Duration,
};

use tolmach_core::time::Instant;

use crate::{BreakerConfig, lock};

/// The window slides in this many steps.
const BUCKETS: u32 = 10;
/// The least time between probes by calls that have nowhere else to go.
const MIN_PROBE_INTERVAL: Duration = Duration::from_secs(1);

/// Whether a provider or a model is being called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BreakerState {
    /// It is.
    Closed,
    /// It failed too often, and rests.
    Open,
    /// It has rested, and one call will decide.
    HalfOpen,
}

impl BreakerState {
    /// `closed`, `open` or `half-open`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Closed => "closed",
            Self::Open => "open",
            Self::HalfOpen => "half-open",
        }
    }
}

/// When a provider's breakers open, and for how long. A reload may change it.
pub(crate) struct Policy {
    provider: String,
    config: BreakerConfig,
    rest: Duration,
    window: Duration,
}

#[derive(Default)]
pub(crate) struct Breaker {
    /// Absent for the breaker of a whole provider.
    model: Option<String>,
    circuit: Mutex<Circuit>,
}

#[derive(Default)]
struct Circuit {
    open_since: Option<Instant>,
    probing: bool,
    /// Counts openings and closings, so that the outcome of an attempt from before one is ignored.
    generation: u64,
    buckets: VecDeque<Bucket>,
}

struct Bucket {
    since: Instant,
    started: i64,
    ended: i64,
    failed: i64,
}

/// Admits one attempt. Dropping it records the outcome, if the attempt had one.
pub(crate) struct BreakerPermit {
    breaker: Arc<Breaker>,
    policy: Arc<Policy>,
    generation: u64,
    probe: bool,
    failed: Option<bool>,
}

impl Breaker {
    pub fn of_model(model: &str) -> Self {
        Self { model: Some(model.to_owned()), ..Self::default() }
    }

    pub fn state(&self, policy: &Policy, now: Instant) -> BreakerState {
        match lock(&self.circuit).open_since {
            None => BreakerState::Closed,
            Some(since) if now < since + policy.rest => BreakerState::Open,
            Some(_) => BreakerState::HalfOpen,
        }
    }

    /// Orders breakers by what forgetting them would lose: being open, then the outcomes in the window.
    pub fn worth(&self, policy: &Policy, now: Instant) -> (bool, i64) {
        let circuit = lock(&self.circuit);
        let is_open = circuit.open_since.is_some_and(|since| now < since + policy.rest + policy.window);
        let recent = circuit.buckets.iter().filter(|bucket| now < bucket.since + policy.window);
        (is_open, recent.map(|bucket| bucket.started).sum())
    }

    /// Lets an attempt through, or says how soon a call with no other choice might be.
    pub fn admit(
        self: &Arc<Self>,
        policy: &Arc<Policy>,
        no_other_choice: bool,
        now: Instant,
    ) -> Result<BreakerPermit, Duration> {
        let mut circuit = lock(&self.circuit);
        let min_rest = policy.rest.min(MIN_PROBE_INTERVAL);
        let rest = if no_other_choice { min_rest } else { policy.rest };
        match circuit.open_since {
            None => policy.bucket(&mut circuit, now).started += 1,
            Some(since) if circuit.probing || now < since + rest => return Err(min_rest),
            Some(_) => circuit.probing = true,
        }
        let Circuit { generation, probing, .. } = *circuit;
        Ok(BreakerPermit { breaker: self.clone(), policy: policy.clone(), generation, probe: probing, failed: None })
    }
}

impl Policy {
    pub fn new(provider: String, config: BreakerConfig) -> Self {
        let rest = Duration::from_secs_f64(config.rest);
        let window = Duration::from_secs_f64(config.window);
        Self { provider, config, rest, window }
    }

    fn bucket<'a>(&self, circuit: &'a mut Circuit, now: Instant) -> &'a mut Bucket {
        let buckets = &mut circuit.buckets;
        while buckets.pop_front_if(|oldest| now >= oldest.since + self.window).is_some() {}
        if buckets.back().is_none_or(|latest| now >= latest.since + self.window / BUCKETS) {
            buckets.push_back(Bucket { since: now, started: 0, ended: 0, failed: 0 });
        }
        buckets.back_mut().expect("one was just added if there was none")
    }

    fn fails_too_often(&self, circuit: &Circuit) -> bool {
        let sum = |count: fn(&Bucket) -> i64| circuit.buckets.iter().map(count).sum::<i64>();
        let failed = sum(|bucket| bucket.failed);
        // Failures end sooner than answers do, so the attempts that are still open must count too.
        let attempts = sum(|bucket| bucket.started).max(sum(|bucket| bucket.ended));
        failed >= self.config.min_failures.into() && failed as f64 >= self.config.failure_rate * attempts as f64
    }
}

impl Circuit {
    fn switch(&mut self, open_since: Option<Instant>) {
        *self = Self { open_since, generation: self.generation + 1, ..Self::default() };
    }
}

impl BreakerPermit {
    /// The provider has begun to answer. A probe needn't keep other calls away until it has finished.
    pub fn succeed(&mut self) {
        self.failed = Some(false);
        if self.probe {
            let mut circuit = lock(&self.breaker.circuit);
            circuit.switch(None);
            self.generation = circuit.generation;
            self.probe = false;
            tracing::info!(provider = self.policy.provider, model = self.breaker.model, "the breaker closed");
        }
    }

    pub fn fail(&mut self) {
        self.failed = Some(true);
    }
}

impl Drop for BreakerPermit {
    fn drop(&mut self) {
        let Self { breaker, policy, .. } = &*self;
        let now = Instant::now();
        let mut circuit = lock(&breaker.circuit);
        match self.failed {
            _ if circuit.generation != self.generation => {}
            None if self.probe => circuit.probing = false,
            Some(_) if self.probe => circuit.switch(Some(now)),
            None => policy.bucket(&mut circuit, now).started -= 1,
            Some(failed) => {
                let bucket = policy.bucket(&mut circuit, now);
                bucket.ended += 1;
                bucket.failed += i64::from(failed);
                if failed && policy.fails_too_often(&circuit) {
                    circuit.switch(Some(now));
                    tracing::warn!(provider = policy.provider, model = breaker.model, "the breaker opened");
                }
            }
        }
    }
}
