//! What the operator says about providers and routes. Times are in seconds.

mod names;
mod problems;

pub(crate) use names::{ASKED_NAME, Named, is_pattern, not_found, resolve, split};
pub use problems::{RoutingProblem, RoutingProblems};
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

pub(crate) const FALLBACK: &str = "fallback";
pub(crate) const LATENCY_SENSITIVE: &str = "latency_sensitive";
pub(crate) const PRIVACY_FIRST: &str = "privacy_first";

/// Every provider's settings and every route, in the order in which they were written.
///
/// It serialises as lists of `[name, value]` pairs: the order matters, and a JSON object need not keep it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Routing {
    /// The providers by name, disabled ones included.
    pub providers: Vec<(String, ProviderRouting)>,
    /// The routes by name. A `*` in a name matches any text.
    pub routes: Vec<(String, RouteConfig)>,
}

/// How the router treats one provider, on every route.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProviderRouting {
    /// Whether it is used. Routes may still name one that is not.
    #[default(true)]
    pub enabled: bool,
    /// Its place on routes that list no providers. Lower goes first, and none goes last.
    pub priority: Option<i32>,
    /// Its share of the calls that are spread. The default is 1; with 0 it is only a fallback.
    #[default(1.0)]
    pub weight: f64,
    /// How often one call tries it again. The default is 2.
    #[default(2)]
    pub max_retries: u32,
    /// The pause before the first retry, 0.5 by default. It doubles up to 16 times that, less up to half as jitter.
    #[default(0.5)]
    pub backoff: f64,
    /// The longest `Retry-After` that a call sits out, 60 by default. A longer one is handed to the caller.
    #[default(60.0)]
    pub max_wait: f64,
    /// Providers with the same account share each model's wait. It is never logged, so it may be a key's digest.
    pub account: Option<String>,
    /// Whether prompts stay with the operator. `privacy_first` uses no others.
    pub local: bool,
    /// How good its answers are, for `high_accuracy` and `capability_tier`. 1 is the best.
    pub rank: Option<u32>,
    /// When to stop calling it.
    pub breaker: BreakerConfig,
    /// How much to send it.
    pub rate: RateConfig,
}

/// When the circuit breaker of a provider or of one of its models opens, and for how long.
#[derive(Clone, Copy, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BreakerConfig {
    /// The share of attempts in the window that must fail. The default is 0.5.
    #[default(0.5)]
    pub failure_rate: f64,
    /// The fewest failures that open it. The default of 10 keeps a run of bad luck from doing so.
    #[default(10)]
    pub min_failures: u32,
    /// How far back it looks. The default is 60.
    #[default(60.0)]
    pub window: f64,
    /// How long it stays open before a probe. The default is 30.
    #[default(30.0)]
    pub rest: f64,
    /// The rest after `auth`, `quota` or `model-not-found`, which need a person to mend. The default is 300.
    #[default(300.0)]
    pub long_rest: f64,
}

/// Limits on what one process sends to a provider, or all replicas that are [`Peers`](crate::Peers). There are none by default.
#[derive(Clone, Copy, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RateConfig {
    /// The most attempts that start in any minute.
    pub requests_per_minute: Option<u32>,
    /// The most tokens in any minute. An attempt counts as a guess at its input until its usage is known.
    pub tokens_per_minute: Option<u64>,
    /// The most attempts that are open at once.
    pub concurrent: Option<u32>,
    /// The most calls that wait for their turn, 256 by default. Others fail as `rate-limit`.
    #[default(256)]
    pub queue: u32,
}

/// One entry of `routes`. Its targets are `PROVIDER`, `PROVIDER/MODEL`, or `PROVIDER/*` for the name that was asked for.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RouteConfig {
    /// What puts the providers in order. The default is `fallback`.
    #[default(FALLBACK.into())]
    pub strategy: String,
    /// The targets. The default is every provider, by priority.
    pub providers: Option<Vec<String>>,
    /// A weaker target, for when none of the others can answer.
    pub last_resort: Option<String>,
    /// How long to wait for content before racing a second target. It is 2 for `latency_sensitive`, else never.
    pub race_after: Option<f64>,
    /// Where `privacy_first` may send a redacted request that is too much for every local model.
    pub escalate_to: Vec<String>,
    /// Whether a request with media may be escalated, though media can't be redacted.
    pub escalate_media: bool,
    /// Regular expressions for what to redact, besides the usual kinds of personal data and keys.
    pub redact: Vec<String>,
}

impl RouteConfig {
    /// A route with this strategy over these targets.
    pub fn new(strategy: impl Into<String>, providers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let providers = Some(providers.into_iter().map(Into::into).collect());
        Self { strategy: strategy.into(), providers, ..Self::default() }
    }
}

impl Routing {
    pub(crate) fn settings(&self, provider: &str) -> Option<&ProviderRouting> {
        self.providers.iter().find(|(name, _)| name == provider).map(|(_, settings)| settings)
    }

    /// The targets that a route's strategy chooses among.
    pub(crate) fn primary_targets<'a>(&'a self, route: &'a RouteConfig) -> Vec<&'a str> {
        let mut targets = match &route.providers {
            Some(listed) => listed.iter().map(String::as_str).collect(),
            None => self.by_priority(),
        };
        if route.strategy == PRIVACY_FIRST {
            targets.retain(|target| self.settings(split(target).0).is_some_and(|settings| settings.local));
        }
        targets
    }

    fn by_priority(&self) -> Vec<&str> {
        let mut providers: Vec<_> = self.providers.iter().collect();
        providers.sort_by_key(|(_, settings)| (settings.priority.is_none(), settings.priority));
        providers.into_iter().map(|(name, _)| name.as_str()).collect()
    }
}
