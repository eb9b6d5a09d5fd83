//! From a name to its facts, for one provider.

use std::{
    collections::BTreeMap,
    sync::{Arc, PoisonError, RwLock},
};

use tolmach_core::{ModelFacts, Profile};

use crate::{
    Catalog,
    name::{Name, undated},
    rule::Rule,
};

/// Callers choose the names, so both their number and their length are bounded.
const MAX_CACHED_NAMES: usize = 512;
/// The longest that Bedrock allows for an ARN.
const MAX_NAME_BYTES: usize = 2048;

pub struct Lookup {
    catalog: Catalog,
    provider_type: String,
    wire: String,
    base_model: Option<String>,
    cache: RwLock<BTreeMap<String, Option<Arc<ModelFacts>>>>,
}

impl Lookup {
    pub fn new(catalog: Catalog, profile: &Profile, base_model: Option<&str>) -> Self {
        Self {
            catalog,
            provider_type: profile.provider_type.clone(),
            wire: profile.kind.clone(),
            base_model: base_model.map(Into::into),
            cache: RwLock::default(),
        }
    }

    pub fn facts(&self, model: &str) -> Option<Arc<ModelFacts>> {
        if model.len() > MAX_NAME_BYTES {
            return None;
        }
        if let Some(cached) = self.cache.read().unwrap_or_else(PoisonError::into_inner).get(model) {
            return cached.clone();
        }
        let facts = self.find(model).filter(|facts| *facts != ModelFacts::default()).map(Arc::new);
        let mut cache = self.cache.write().unwrap_or_else(PoisonError::into_inner);
        if cache.len() >= MAX_CACHED_NAMES {
            cache.clear();
        }
        cache.insert(model.into(), facts.clone());
        facts
    }

    fn find(&self, model: &str) -> Option<ModelFacts> {
        let vendor = self.catalog.vendor(&self.provider_type)?;
        let mut name = Name::new(model);
        if let Some(base_model) = &self.base_model
            && self.row(vendor, &name.full).is_none()
            && !self.rules(&name, vendor).any(Rule::names_models)
        {
            name = Name::new(base_model);
        }
        let rules: Vec<_> = self.rules(&name, vendor).collect();
        let of_family = rules.iter().fold(ModelFacts::default(), |earlier, rule| rule.facts.clone().or(earlier));
        let maker = rules.iter().rev().find_map(|rule| rule.maker.as_deref());
        // Another region or vendor has the same model, but its own price and its own end.
        let elsewhere = self.row(vendor, &name.foundation).or_else(|| self.row(maker?, &name.at_maker()));
        let ModelFacts { context_tokens, max_output_tokens, .. } = elsewhere.unwrap_or_default();
        let limits = ModelFacts { context_tokens, max_output_tokens, ..ModelFacts::default() };
        Some(self.row(vendor, &name.full).unwrap_or_default().or(limits).or(of_family))
    }

    fn rules<'a>(&'a self, name: &'a Name, vendor: &'a str) -> impl Iterator<Item = &'a Rule> {
        self.catalog.files().flat_map(|file| &file.rules).filter(move |rule| rule.applies(name, vendor, &self.wire))
    }

    /// A snapshot that is not listed has the row of its model.
    fn row(&self, vendor: &str, name: &str) -> Option<ModelFacts> {
        let listed = |name| self.catalog.files().rev().find_map(|file| file.models.get(vendor)?.row(name));
        listed(name).or_else(|| listed(undated(name)))
    }
}
