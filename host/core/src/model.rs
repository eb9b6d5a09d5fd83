//! What is known of providers and their models.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{Error, ErrorCode, Extra, FactsSource, JobKind, ModelFacts, Result};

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
    /// The same for each job, if it is known. With an empty name, a request for that job must name its model.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub default_models: BTreeMap<JobKind, String>,
    /// What the operator says about its models.
    pub models: BTreeMap<String, ModelFacts>,
    /// What else its adapter says about itself.
    #[serde(default, skip_serializing_if = "Extra::is_empty")]
    pub extra: Extra,
    /// What the catalogue says about any model. It may lag behind the vendor, so no request is turned away on its word.
    #[serde(skip)]
    pub catalog: FactsSource,
}

impl Profile {
    /// A provider that does every job, with unknown capabilities.
    pub fn named(name: impl Into<String>) -> Self {
        let name = name.into();
        Self { provider_type: name.clone(), kind: name.clone(), name, jobs: JobKind::ALL.into(), ..Self::default() }
    }

    /// Settles each job's default model. The operator's own for the job wins, then the `default_model`, which may be
    /// meant for any job, and then the adapter's suggestion.
    #[must_use]
    pub fn with_default_models(
        mut self,
        configured: &BTreeMap<JobKind, String>,
        suggested: &BTreeMap<JobKind, String>,
    ) -> Self {
        let jobs = self.jobs.iter().filter(|job| !matches!(job, JobKind::Models | JobKind::Tokens));
        let model = |job| configured.get(job).or(self.default_model.as_ref()).or(suggested.get(job));
        self.default_models = jobs.filter_map(|job| Some((*job, model(job)?.clone()))).collect();
        if let Some(model) = self.default_models.get(&JobKind::Text).filter(|model| !model.is_empty()) {
            self.default_model = Some(model.clone());
        }
        self
    }

    /// The model for a job's requests that name none, if it is known.
    pub fn default_model_for(&self, job: JobKind) -> Option<&str> {
        if !self.default_models.is_empty() {
            return self.default_models.get(&job).map(String::as_str).filter(|model| !model.is_empty());
        }
        // A provider that chats has other defaults for its other jobs.
        self.default_model.as_deref().filter(|_| job == JobKind::Text || !self.jobs.contains(&JobKind::Text))
    }

    /// What is known of a model, or of the default one: the operator's facts, and the catalogue's for the rest.
    pub fn facts(&self, model: Option<&str>) -> Option<Arc<ModelFacts>> {
        let known = self.catalog.facts(model.or(self.default_model.as_deref())?);
        let Some(configured) = self.configured_facts(model) else { return known };
        Some(Arc::new(configured.clone().or(known.map(Arc::unwrap_or_clone).unwrap_or_default())))
    }

    /// What the operator says of a model, or of the default one.
    pub fn configured_facts(&self, model: Option<&str>) -> Option<&ModelFacts> {
        self.models.get(model.or(self.default_model.as_deref())?)
    }

    /// A vendor's list of models, followed by those that only the configuration names.
    pub fn with_configured_models(&self, mut models: Vec<Model>) -> Vec<Model> {
        // A type's default model need not exist on every server of that type.
        let default = self.default_model.as_ref().filter(|_| models.is_empty());
        for id in self.models.keys().chain(default) {
            if models.iter().all(|model| model.id != *id) {
                let facts = self.facts(Some(id)).map(Arc::unwrap_or_clone).unwrap_or_default();
                models.push(Model { id: id.clone(), facts, ..Model::default() });
            }
        }
        models
    }

    /// Whether the provider is not known to lack a capability, whatever its models have.
    pub fn declares(&self, capability: &str) -> bool {
        self.capabilities.as_ref().is_none_or(|known| known.iter().any(|has| has == capability))
    }

    /// Whether neither the provider nor the model is known to lack a capability.
    pub fn may(&self, capability: &str, model: Option<&str>) -> bool {
        let of_model = self.configured_facts(model).and_then(|facts| facts.capabilities.as_ref());
        self.declares(capability) && of_model.is_none_or(|known| known.iter().any(|has| has == capability))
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
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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

/// The size of a prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TokenCount {
    /// The input tokens.
    pub tokens: u64,
    /// Whether the vendor may count otherwise.
    pub estimated: bool,
}
