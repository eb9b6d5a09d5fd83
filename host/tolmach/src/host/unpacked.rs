//! A provider taken apart, to run somewhere else.

use std::{collections::BTreeMap, path::PathBuf};

use bytes::Bytes;
use tolmach_sandbox::{Description, ProviderSettings};

use super::{HostBuilder, sandboxed::settings};
use crate::{
    AdapterConfig, Config, ConfigError, Problem, ProblemKind, ProviderConfig, config::Preset, document::redacted,
};

/// A provider's adapter and settings.
#[derive(Debug)]
#[non_exhaustive]
pub struct Unpacked {
    /// The adapter, which the sandbox has loaded and checked.
    pub component: Bytes,
    /// The provider's settings over those of its type.
    pub settings: ProviderSettings,
    /// The files that it is granted, by name. `settings` has none of them.
    pub files: BTreeMap<String, PathBuf>,
    /// What the adapter says of itself under them.
    pub description: Description,
}

impl HostBuilder {
    /// Takes apart the provider of this name, or else a new one of this type. It need not have a key or a base URL.
    ///
    /// A `local` provider comes with its default model, which is downloaded if it has not been.
    pub async fn unpack(&self, config: &Config, name: &str) -> Result<Unpacked, ConfigError> {
        let place = format!("providers.{name}");
        let fail = |message: String| config.source.error([Problem::new(&place, message)]);
        let provider = config.providers.get(name).cloned().unwrap_or_else(|| ProviderConfig::new(name));
        let kind = provider.type_or(name);
        let matters = |problem: &&Problem| {
            let is_about_key =
                problem.setting.starts_with(&format!("{place}.api_key")) || problem.kind == ProblemKind::MissingKey;
            let is_own = problem.is_within(&place) || problem.is_within(&format!("adapters.{kind}"));
            is_own && !is_about_key || !problem.setting.contains('.')
        };
        let problems: Vec<_> = config.source.problems.iter().filter(matters).cloned().collect();
        if !problems.is_empty() {
            return Err(config.source.error(problems));
        }

        let bundled =
            Preset::types().find(|(known, _)| *known == kind).zip(Preset::find(kind, &config.source.environment));
        let (entry, preset) = match (config.adapters.get(kind), bundled) {
            (Some(adapter), _) => (adapter.clone(), Preset::granting(adapter.grant.clone())),
            (None, Some(((_, bundled), preset))) => (AdapterConfig::bytes(bundled.component), preset.map_err(fail)?),
            (None, None) => {
                return Err(fail(format!("there is no provider, adapter or bundled type `{}`", redacted(kind))));
            }
        };
        let (component, adapter) = self.sandbox.load(kind, &entry).await.map_err(|it| config.source.error([it]))?;

        #[cfg(feature = "local")]
        let provider = match super::local::LocalModels::new(config, self).find(name) {
            Some(model) => {
                model.settings(provider, Box::new(|_| {})).await.map_err(|error| fail(error.message.clone()))?
            }
            None => provider,
        };
        let files = provider.grant().or(&preset.grant).files;
        let settings = settings(name, provider, &preset).map_err(|it| config.source.error([it]))?;
        let (description, mut found) = adapter.examine(&settings).await.map_err(|error| fail(error.to_string()))?;
        found.retain(|problem| settings.grant.base_url.is_some() || problem.setting.as_deref() != Some("base_url"));
        if !found.is_empty() {
            return Err(config.source.error(found.iter().map(|problem| Problem::new(&place, problem.to_string()))));
        }
        Ok(Unpacked { component, settings, files, description })
    }
}
