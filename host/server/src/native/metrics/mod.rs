//! Prometheus metrics. Neither a client nor a vendor can make their number grow without bound.

mod spend;

use std::{
    collections::BTreeMap,
    sync::{PoisonError, RwLock},
    time::Duration,
};

use prometheus_client::{
    encoding::{EncodeLabelSet, text},
    metrics::{
        counter::{ConstCounter, Counter},
        family::Family,
        gauge::{ConstGauge, Gauge},
        histogram::Histogram,
    },
    registry::Registry,
};
use tolmach_core::{Attempt, Usage};
use tolmach_store::Health;

use self::spend::Spend;
use crate::{Backend, Breaker, summary::Summary};

/// Providers beyond this many share the label `other`. Reloads can bring ever more names.
const MAX_PROVIDERS: usize = 256;
const OTHER: &str = "other";

const SECONDS: [f64; 14] = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 180.0, 600.0];
const TOKEN_KINDS: [&str; 5] = ["input", "output", "cache_read", "cache_write", "reasoning"];
const BREAKER_STATES: [&str; 3] = ["closed", "open", "half-open"];

type Labels = Vec<(&'static str, String)>;
type Histograms<L> = Family<L, Histogram, fn() -> Histogram>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Outcome {
    endpoint: &'static str,
    status: u16,
    outcome: &'static str,
}

pub struct Metrics {
    pub in_flight: Gauge,
    registry: Registry,
    requests: Family<Outcome, Counter>,
    duration: Histograms<[(&'static str, &'static str); 1]>,
    attempts: Family<Labels, Counter>,
    first_token: Histograms<Labels>,
    tokens: Family<Labels, Counter>,
    estimated_tokens: Family<Labels, Counter>,
    fuel: Family<Labels, Counter>,
    denials: Family<Labels, Counter>,
    spend: Spend,
    /// Each provider's series, so that a request looks them all up at once and builds no labels.
    providers: RwLock<BTreeMap<String, Series>>,
}

struct Series {
    successes: Counter,
    first_token: Histogram,
    tokens: [Counter; TOKEN_KINDS.len()],
    fuel: Counter,
    denials: Counter,
}

impl Metrics {
    pub fn new() -> Self {
        let seconds: fn() -> Histogram = || Histogram::new(SECONDS);
        let mut new = Self {
            in_flight: Gauge::default(),
            registry: Registry::with_prefix("tolmach"),
            requests: Family::default(),
            duration: Family::new_with_constructor(seconds),
            attempts: Family::default(),
            first_token: Family::new_with_constructor(seconds),
            tokens: Family::default(),
            estimated_tokens: Family::default(),
            fuel: Family::default(),
            denials: Family::default(),
            spend: Spend::default(),
            providers: RwLock::default(),
        };
        let registry = &mut new.registry;
        registry.register("requests", "Requests that have ended", new.requests.clone());
        registry.register("requests_in_flight", "Requests under way", new.in_flight.clone());
        registry.register("request_duration_seconds", "Time to the end of the response", new.duration.clone());
        registry.register("attempts", "Tries at a provider", new.attempts.clone());
        registry.register("time_to_first_token_seconds", "Time to the first content", new.first_token.clone());
        registry.register("tokens", "Tokens, as vendors report them or as estimated", new.tokens.clone());
        registry.register(
            "estimated_tokens",
            "The tokens of attempts that were cut short",
            new.estimated_tokens.clone(),
        );
        registry.register("fuel", "Fuel that adapters burned", new.fuel.clone());
        registry.register("denials", "What the sandbox refused adapters", new.denials.clone());
        new.spend.register(registry);
        new
    }

    pub fn count(&self, summary: &Summary<'_>, backend: &Backend) {
        let Summary { status, outcome, elapsed, attempts, .. } = *summary;
        let endpoint = summary.endpoint.label();
        self.requests.get_or_create(&Outcome { endpoint, status, outcome }).inc();
        self.duration.get_or_create(&[("endpoint", endpoint)]).observe(elapsed.as_secs_f64());
        for (number, attempt) in attempts.iter().enumerate() {
            self.attempt(attempt, summary.first_content.filter(|_| number + 1 == attempts.len()));
        }
        self.spend.count(summary, backend);
    }

    fn attempt(&self, attempt: &Attempt, first_content: Option<Duration>) {
        let providers = self.providers.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(series) = providers.get(&attempt.provider) {
            return self.add(&attempt.provider, series, attempt, first_content);
        }
        drop(providers);
        let mut providers = self.providers.write().unwrap_or_else(PoisonError::into_inner);
        let name = if providers.len() < MAX_PROVIDERS { &attempt.provider } else { OTHER };
        let series = providers.entry(name.into()).or_insert_with(|| self.series(name));
        self.add(name, series, attempt, first_content);
    }

    /// Every metric, in the OpenMetrics text format.
    pub fn render(&self, breakers: &[Breaker], store: &Health) -> String {
        let states = Family::<Labels, Gauge>::default();
        for Breaker { provider, state } in breakers {
            for known in BREAKER_STATES {
                states.get_or_create(&labels(provider, Some(("state", known)))).set((known == *state).into());
            }
        }
        let mut snapshot = Registry::with_prefix("tolmach");
        snapshot.register("breaker_state", "1 for the state that a provider's breaker is in", states);
        snapshot.register("store_up", "1 while the store can be reached", ConstGauge::new(i64::from(store.is_up())));
        snapshot.register("store_unwritten_usd", "Spend that the store lacks", ConstGauge::new(store.unwritten_usd));
        snapshot.register("store_round_trips", "Exchanges with the store", ConstCounter::new(store.round_trips));
        let mut out = String::new();
        let written = text::encode_registry(&mut out, &self.registry).and_then(|()| text::encode(&mut out, &snapshot));
        written.expect("a String takes every write");
        out
    }

    fn add(&self, name: &str, series: &Series, attempt: &Attempt, first_content: Option<Duration>) {
        match attempt.code {
            None => series.successes.inc(),
            Some(code) => self.attempts.get_or_create(&labels(name, Some(("outcome", code.as_str())))).inc(),
        };
        if let Some(time) = first_content {
            series.first_token.observe(time.as_secs_f64());
        }
        for ((counter, kind), count) in series.tokens.iter().zip(TOKEN_KINDS).zip(token_counts(&attempt.usage)) {
            if let Some(count) = count {
                counter.inc_by(count);
                if attempt.estimated {
                    self.estimated_tokens.get_or_create(&labels(name, Some(("kind", kind)))).inc_by(count);
                }
            }
        }
        if let Some(report) = &attempt.sandbox {
            series.fuel.inc_by(report.fuel);
            series.denials.inc_by(report.denials.len() as u64);
        }
    }

    fn series(&self, provider: &str) -> Series {
        Series {
            successes: self.attempts.get_or_create_owned(&labels(provider, Some(("outcome", "ok")))),
            first_token: self.first_token.get_or_create_owned(&labels(provider, None)),
            tokens: TOKEN_KINDS.map(|kind| self.tokens.get_or_create_owned(&labels(provider, Some(("kind", kind))))),
            fuel: self.fuel.get_or_create_owned(&labels(provider, None)),
            denials: self.denials.get_or_create_owned(&labels(provider, None)),
        }
    }
}

fn token_counts(used: &Usage) -> [Option<u64>; TOKEN_KINDS.len()] {
    [used.input_tokens, used.output_tokens, used.cache_read_tokens, used.cache_write_tokens, used.reasoning_tokens]
}

fn labels(provider: &str, other: Option<(&'static str, &str)>) -> Labels {
    [("provider", provider)].into_iter().chain(other).map(|(name, value)| (name, value.into())).collect()
}
