//! What is known of providers and their models.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Error, ErrorCode, Extra, JobKind, Result, Usage};

/// What a provider is and can do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// Its name in the configuration.
    pub name: String,
    /// Its `type`, such as `deepseek`. A request's [`Extra`] is keyed by it.
    pub provider_type: String,
    /// The wire protocol of its adapter, such as `openai`.
    pub kind: String,
    /// The jobs that it does.
    pub jobs: Vec<JobKind>,
    /// Its [capabilities](crate::capability). Absent if unknown: everything is then tried.
    pub capabilities: Option<Vec<String>>,
    /// The model for requests that name none.
    pub default_model: Option<String>,
    /// What the operator says about its models.
    pub models: BTreeMap<String, ModelFacts>,
}

impl Profile {
    /// A provider that does every job, with unknown capabilities.
    pub fn named(name: impl Into<String>) -> Self {
        let name = name.into();
        Self { provider_type: name.clone(), kind: name.clone(), name, jobs: JobKind::ALL.into(), ..Self::default() }
    }

    /// What is known of a model, or of the default one.
    pub fn facts(&self, model: Option<&str>) -> Option<&ModelFacts> {
        self.models.get(model.or(self.default_model.as_deref())?)
    }

    /// A vendor's list of models, followed by those that only the configuration names.
    pub fn with_configured_models(&self, mut models: Vec<Model>) -> Vec<Model> {
        // A type's default model need not exist on every server of that type.
        let default = self.default_model.as_ref().filter(|_| models.is_empty());
        for id in self.models.keys().chain(default) {
            if models.iter().all(|model| model.id != *id) {
                let facts = self.facts(Some(id)).cloned().unwrap_or_default();
                models.push(Model { id: id.clone(), facts, ..Model::default() });
            }
        }
        models
    }

    /// Whether neither the provider nor the model is known to lack a capability.
    pub fn may(&self, capability: &str, model: Option<&str>) -> bool {
        let of_model = self.facts(model).and_then(|facts| facts.capabilities.as_ref());
        self.capabilities.iter().chain(of_model).all(|known| known.iter().any(|has| has == capability))
    }

    /// Fails as `unsupported` if the provider doesn't do a job, or is known to lack one of its needs.
    pub fn admit(&self, job: JobKind, needs: &[&str], model: Option<&str>) -> Result<()> {
        let unsupported = |what| Err(Error::new(ErrorCode::Unsupported, format!("{} does not {what}", self.name)));
        if !self.jobs.contains(&job) {
            return unsupported(format!("do the job `{job}`"));
        }
        match needs.iter().find(|need| !self.may(need, model)) {
            Some(need) => unsupported(format!("have the capability `{need}`")),
            None => Ok(()),
        }
    }
}

/// A model that a provider offers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// As a request would name it.
    pub id: String,
    /// A name for people.
    pub name: Option<String>,
    /// Its limits, capabilities and prices.
    #[serde(flatten)]
    pub facts: ModelFacts,
    /// What else the vendor said.
    #[serde(default, skip_serializing_if = "Extra::is_empty")]
    pub extra: Extra,
}

/// A model's limits, capabilities and prices. What is unknown is tried, not refused.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelFacts {
    /// The most tokens that it reads.
    pub context_tokens: Option<u64>,
    /// The most tokens that it writes.
    pub max_output_tokens: Option<u64>,
    /// Its [capabilities](crate::capability).
    pub capabilities: Option<Vec<String>>,
    /// What it costs.
    pub prices: Option<Prices>,
}

impl ModelFacts {
    /// These facts, with the unknown ones taken from `other`.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self {
            context_tokens: self.context_tokens.or(other.context_tokens),
            max_output_tokens: self.max_output_tokens.or(other.max_output_tokens),
            capabilities: self.capabilities.or(other.capabilities),
            prices: self.prices.or(other.prices),
        }
    }
}

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    /// Of input.
    pub input: f64,
    /// Of output.
    pub output: f64,
    /// Read from the cache; as input if absent.
    pub cache_read: Option<f64>,
    /// Written to the cache; as input if absent.
    pub cache_write: Option<f64>,
}

impl Prices {
    /// The cost in US dollars, unless a count that has a price is unknown.
    pub fn cost(&self, usage: &Usage) -> Option<f64> {
        let read = usage.cache_read_tokens.unwrap_or(0);
        let written = usage.cache_write_tokens.unwrap_or(0);
        let fresh = usage.input_tokens?.saturating_sub(read).saturating_sub(written);
        let output = usage.output_tokens.or((self.output == 0.0).then_some(0))?;
        let priced = [
            (fresh, self.input),
            (read, self.cache_read.unwrap_or(self.input)),
            (written, self.cache_write.unwrap_or(self.input)),
            (output, self.output),
        ];
        Some(priced.iter().map(|&(tokens, price)| tokens as f64 * price).sum::<f64>() / 1e6)
    }
}

/// The size of a prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TokenCount {
    /// The input tokens.
    pub tokens: u64,
    /// Whether the vendor may count otherwise.
    pub estimated: bool,
}

#[cfg(test)]
mod tests {
    use serde_json::{from_str, from_value, json, to_string};

    use super::ModelFacts;

    #[test]
    fn facts_go_through_json_both_ways() {
        let prices = json!({"input": 1.25, "output": 10, "cache_read": 0.125});
        let written = json!({"context_tokens": 9, "max_output_tokens": 3, "capabilities": [], "prices": prices});
        for facts in [ModelFacts::default(), from_value(written).unwrap()] {
            assert_eq!(from_value::<ModelFacts>(json!(facts)).unwrap(), facts);
            assert_eq!(from_str::<ModelFacts>(&to_string(&facts).unwrap()).unwrap(), facts);
        }
    }
}
