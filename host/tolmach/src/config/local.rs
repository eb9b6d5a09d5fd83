//! The providers of the type `local`, and the models that the operator has named for them.

use std::{collections::BTreeMap, path::Path};

use tolmach_local::ModelSource;

use super::{Config, Environment, Preset, ProviderConfig};

/// The bundled type that runs a model itself.
pub(crate) const LOCAL: &str = "local";

impl Config {
    /// Whether a provider's type is the bundled `local`, and not an adapter that has taken its name.
    pub(crate) fn is_local(&self, name: &str, provider: &ProviderConfig) -> bool {
        provider.type_or(name) == LOCAL && !self.adapters.contains_key(LOCAL)
    }

    /// Adds a local model that the user of this process has named. Its path is relative to the current folder.
    pub(super) fn imply_local_model(&mut self, target: &str) {
        let Some((name, model)) = target.split_once('/').filter(|(_, model)| !model.is_empty()) else { return };
        let Some(provider) = self.providers.get(name).filter(|provider| self.is_local(name, provider)) else { return };
        if self.routing().targets(Some(target)) != [target] || self.local_sources(name, provider).contains_key(model) {
            return;
        }
        let provider = &mut self.providers[name];
        if let ModelSource::Path(path) = ModelSource::from(model) {
            provider.files.insert(model.into(), super::Source::default().resolve(&path));
        } else {
            provider.models.insert(model.into(), Default::default());
        }
    }

    /// The same configuration, with each local model's path under `files`, which makes it mean the same in any folder.
    pub(super) fn with_local_paths(&self) -> Self {
        let mut config = self.clone();
        for (name, provider) in config.providers.iter_mut().filter(|(name, it)| self.is_local(name, it)) {
            for (model, source) in self.local_sources(name, provider) {
                if let ModelSource::Path(path) = source {
                    provider.files.insert(model, path);
                }
            }
        }
        config
    }

    /// Every model that is named for a provider. No request can lead to another.
    pub(crate) fn local_sources(&self, name: &str, provider: &ProviderConfig) -> BTreeMap<String, ModelSource> {
        let routes = self.routes.values();
        let targets = routes.flat_map(|it| it.providers.iter().flatten().chain(&it.last_resort).chain(&it.escalate_to));
        let routed = targets.filter_map(|target| target.strip_prefix(name)?.strip_prefix('/'));
        let own = provider.default_models.values().chain(provider.models.keys()).map(String::as_str);
        let default = default_model(provider);
        let named = default.as_deref().into_iter().chain(own).chain(routed).filter(|model| !["", "*"].contains(model));
        let source = |model: &str| match ModelSource::from(model) {
            ModelSource::Path(_) => ModelSource::Path(self.source.resolve(Path::new(model))),
            hub => hub,
        };
        let files = provider.files.iter().map(|(model, path)| (model.clone(), ModelSource::Path(path.clone())));
        named.map(|model| (model.to_owned(), source(model))).chain(files).collect()
    }
}

/// The provider's own, or else the manifest's.
pub(crate) fn default_model(provider: &ProviderConfig) -> Option<String> {
    provider.default_model.clone().or_else(|| Preset::find(LOCAL, &Environment::empty())?.ok()?.default_model)
}
