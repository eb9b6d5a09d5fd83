//! The second adapter of a bundled type, such as Responses for `openai`.

use std::sync::Arc;

use tolmach_core::{JobKind, Result, async_trait};
use tolmach_policy::AllowRule;
use tolmach_sandbox::{Adapter, ProviderSettings, WireSource};

use super::sandboxed::{Component, Runtime, settings};
use crate::{AdapterConfig, Environment, ProviderConfig, config::Preset};

pub(super) struct BundledWire {
    kind: &'static str,
    component: Arc<Component>,
    settings: ProviderSettings,
}

impl BundledWire {
    /// Absent if the type has no other wire, the build lacks its adapter, or the operator's routes leave it out.
    pub fn of(own: &ProviderSettings, config: &ProviderConfig, preset: &Preset, runtime: &Runtime) -> Option<Self> {
        let other = preset.other_wire.as_ref()?;
        let (_, bundled) = Preset::types().find(|(name, _)| *name == other.provider_type)?;
        let other_preset = Preset::find(&other.provider_type, &Environment::empty())?.ok()?;
        let mut config = config.clone();
        config.options.retain(|name, _| other.options.contains(name));
        let ProviderSettings { grant, options, .. } = settings(&own.name, config, &other_preset);

        let main_route = other_preset.grant.allow.get(&JobKind::Text)?.first()?.to_string();
        let (_, path) = main_route.split_once(' ')?;
        let leads_there = |route: &AllowRule| route.to_string().ends_with(path) || route.to_string().ends_with('*');
        if !grant.allow.get(&JobKind::Text)?.iter().any(leads_there) {
            return None;
        }
        let mut settings = ProviderSettings { options, ..own.clone() };
        settings.grant.allow = grant.allow;
        settings.grant.headers = grant.headers;
        let component = Component::new(bundled.name, AdapterConfig::bytes(bundled.component), runtime);
        Some(Self { kind: bundled.name, component, settings })
    }
}

#[async_trait]
impl WireSource for BundledWire {
    fn kind(&self) -> &str {
        self.kind
    }

    async fn load(&self) -> Result<(Adapter, ProviderSettings)> {
        Ok((self.component.load().await?.clone(), self.settings.clone()))
    }
}
