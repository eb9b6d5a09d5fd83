//! A provider taken apart, to run somewhere else.

use std::{collections::BTreeMap, path::PathBuf};

use bytes::Bytes;
use tolmach_router::Routing;
use tolmach_sandbox::{Description, ProviderSettings};

use super::{HostBuilder, other_wire::OtherPreset, sandboxed::settings};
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
    /// Whether it has a key, or could not be used until it has one.
    pub needs_key: bool,
    /// The bundled adapter and the settings for the requests that a model takes only on another wire.
    pub other_wire: Option<(Bytes, ProviderSettings)>,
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
        let mut settings = settings(name, provider.clone(), &preset).map_err(|it| config.source.error([it]))?;
        settings.catalog = config.read_catalog().map_err(|it| config.source.error([it]))?;
        let other_wire = OtherPreset::of(&preset)
            .and_then(|other| Some((other.bundled.component.into(), other.settings(&settings, &provider)?)));
        let needs_key = settings.key.is_some() || config.source.problems.iter().any(|it| it.is_about_key_of(name));
        let (description, mut found) = adapter.examine(&settings).await.map_err(|error| fail(error.to_string()))?;
        found.retain(|problem| settings.grant.base_url.is_some() || problem.setting.as_deref() != Some("base_url"));
        if !found.is_empty() {
            return Err(config.source.error(found.iter().map(|problem| Problem::new(&place, problem.to_string()))));
        }
        Ok(Unpacked { component, settings, files, description, needs_key, other_wire })
    }

    /// One route, or else all, with the enabled providers that they may reach. Nothing in it is made from a key.
    pub fn unpack_routes(&self, config: &Config, route: Option<&str>) -> Result<Routing, ConfigError> {
        let mut routing = self.routing(config);
        let is_own = |problem: &Problem| match route {
            Some(route) => problem.is_within(&format!("routes.{route}")),
            None => !config.providers.keys().any(|name| problem.is_about_key_of(name)),
        };
        let wrong = routing.problems(&[]).into_iter().map(|problem| Problem::new(problem.path, problem.message));
        let mut problems: Vec<_> = config.source.problems.iter().filter(|problem| is_own(problem)).cloned().collect();
        let is_of_other_route = |problem: &Problem| problem.is_within("routes") && !is_own(problem);
        problems.extend(wrong.filter(|problem| !is_of_other_route(problem)));
        if !problems.is_empty() {
            return Err(config.source.error(problems));
        }
        if let Some(route) = route {
            routing.routes.retain(|(name, _)| name == route);
            let reached = routing.reachable(Some(route)).unwrap_or_default();
            let reached: Vec<_> = reached.into_iter().map(String::from).collect();
            routing.providers.retain(|(name, _)| reached.contains(name));
        }
        routing.providers.retain(|(_, settings)| settings.enabled);
        for (name, settings) in &mut routing.providers {
            settings.account = config.providers.get(name).and_then(|provider| provider.routing.account.clone());
        }
        Ok(routing)
    }
}
