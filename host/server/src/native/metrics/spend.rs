//! The metrics by key and model.
//!
//! Clients choose models' names, so a name that the configuration lacks gets a label only once a provider has answered
//! to it, and only while that key has labels left for that provider. What vendors call their models is never a label.

use std::sync::{Mutex, PoisonError, atomic::AtomicU64};

use prometheus_client::{
    metrics::{counter::Counter, family::Family},
    registry::Registry,
};
use tolmach_core::Attempt;

use super::{Labels, MAX_PROVIDERS, OTHER, TOKEN_KINDS, token_counts};
use crate::{
    Backend,
    summary::{Summary, plain},
};

/// Keys beyond this many share the label `other`. Reloads can bring ever more names.
const MAX_KEYS: usize = 10_000;

/// How many models of its own choosing a key has labels for at one provider: so many that the catalogue has prices for,
/// and as many others.
const MAX_CHOSEN_MODELS: usize = 32;

type HashMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::RandomState>;
type Dollars = Counter<f64, AtomicU64>;

#[derive(Default)]
pub struct Spend {
    requests: Family<Labels, Counter>,
    tokens: Family<Labels, Counter>,
    cost: Family<Labels, Dollars>,
    /// Each key's series, so that a request builds no labels.
    keys: Mutex<HashMap<String, KeySeries>>,
}

#[derive(Default)]
struct KeySeries {
    requests: HashMap<&'static str, Counter>,
    providers: HashMap<String, ProviderSeries>,
}

#[derive(Default)]
struct ProviderSeries {
    models: HashMap<String, ModelSeries>,
    priced_choices: usize,
    other_choices: usize,
}

/// A series begins with its first count, since most models have only some kinds of tokens.
#[derive(Default)]
struct ModelSeries {
    tokens: [Option<Counter>; TOKEN_KINDS.len()],
    cost: Option<Dollars>,
}

impl Spend {
    pub fn register(&self, registry: &mut Registry) {
        registry.register("key_requests", "Requests that have ended, by key", self.requests.clone());
        registry.register("key_tokens", "Tokens by key and model", self.tokens.clone());
        registry.register("cost_usd", "US dollars by key and model, where the price is known", self.cost.clone());
    }

    pub fn count(&self, summary: &Summary<'_>, backend: &Backend) {
        let mut keys = self.keys.lock().unwrap_or_else(PoisonError::into_inner);
        let (key, of_key) = entry(&mut keys, summary.key.unwrap_or_default(), MAX_KEYS);
        let new_counter = || self.requests.get_or_create_owned(&labels(&[("key", key), ("outcome", summary.outcome)]));
        of_key.requests.entry(summary.outcome).or_insert_with(new_counter).inc();

        for attempt in summary.attempts {
            let counts = token_counts(&attempt.usage);
            if attempt.cost_usd.is_none() && counts.iter().all(Option::is_none) {
                continue;
            }
            let (provider, of_provider) = entry(&mut of_key.providers, &attempt.provider, MAX_PROVIDERS);
            let model = of_provider.label(attempt, backend);
            let (model, series) = entry(&mut of_provider.models, model, usize::MAX);
            let names = [("key", key), ("provider", provider), ("model", model)];
            for ((counter, kind), count) in series.tokens.iter_mut().zip(TOKEN_KINDS).zip(counts) {
                let Some(count) = count else { continue };
                let new_counter =
                    || self.tokens.get_or_create_owned(&labels(&[&names[..], &[("kind", kind)]].concat()));
                counter.get_or_insert_with(new_counter).inc_by(count);
            }
            if let Some(cost) = attempt.cost_usd {
                series.cost.get_or_insert_with(|| self.cost.get_or_create_owned(&labels(&names))).inc_by(cost);
            }
        }
    }
}

impl ProviderSeries {
    /// The label of an attempt's model.
    fn label<'a>(&mut self, attempt: &'a Attempt, backend: &Backend) -> &'a str {
        let model = attempt.model.as_deref().unwrap_or_default();
        let is_configured = || backend.providers.get(&attempt.provider).is_some_and(|it| it.models.contains(model));
        if model.is_empty() || self.models.contains_key(model) || is_configured() {
            return model;
        }
        // A vendor can report a cost for any name.
        let is_priced = attempt.cost_usd.is_some() && attempt.usage.cost_usd.is_none();
        let choices = if is_priced { &mut self.priced_choices } else { &mut self.other_choices };
        if attempt.code.is_some() || plain(model).is_none() || *choices == MAX_CHOSEN_MODELS {
            return OTHER;
        }
        *choices += 1;
        model
    }
}

/// A name's label and its entry, or those of `other` if the map is full. It allocates only for a new name.
fn entry<'m, 'n, V: Default>(map: &'m mut HashMap<String, V>, name: &'n str, limit: usize) -> (&'n str, &'m mut V) {
    if map.contains_key(name) {
        return (name, map.get_mut(name).expect("it is there"));
    }
    let label = if map.len() < limit { name } else { OTHER };
    (label, map.entry(label.into()).or_default())
}

fn labels(pairs: &[(&'static str, &str)]) -> Labels {
    pairs.iter().map(|&(name, value)| (name, value.into())).collect()
}
