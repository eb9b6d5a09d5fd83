//! The second adapter of a bundled type, such as Responses for `openai`.

use std::sync::Arc;

use tolmach_core::{JobKind, Result, async_trait};
use tolmach_policy::AllowRule;
use tolmach_sandbox::{Adapter, ProviderSettings, WireSource};

use super::sandboxed::{Component, Runtime, settings};
use crate::{AdapterConfig, Environment, ProviderConfig, config::Preset};

/// What all providers of one type share of it.
pub(super) struct OtherType {
    kind: &'static str,
    component: Arc<Component>,
    preset: Preset,
    options: Vec<String>,
}

/// The same for one provider.
pub(super) struct BundledWire {
    kind: &'static str,
    component: Arc<Component>,
    settings: ProviderSettings,
}

impl OtherType {
    /// Absent if the type has no other wire, or the build lacks its adapter.
    pub fn of(preset: &Preset, runtime: &Runtime) -> Option<Self> {
        let other = preset.other_wire.as_ref()?;
        let (_, bundled) = Preset::types().find(|(name, _)| *name == other.provider_type)?;
        Some(Self {
            kind: bundled.name,
            component: Component::new(bundled.name, AdapterConfig::bytes(bundled.component), runtime),
            preset: Preset::find(&other.provider_type, &Environment::empty())?.ok()?,
            options: other.options.clone(),
        })
    }

    /// A provider's own settings with this type's routes. Absent if the operator's routes don't lead to this wire.
    pub fn for_provider(&self, own: &ProviderSettings, config: &ProviderConfig) -> Option<BundledWire> {
        let mut config = config.clone();
        config.options.retain(|name, _| self.options.contains(name));
        let ProviderSettings { grant, options, .. } = settings(&own.name, config, &self.preset).ok()?;

        let main_route = self.preset.grant.allow.get(&JobKind::Text)?.first()?.to_string();
        let (_, path) = main_route.split_once(' ')?;
        let mut routes = grant.allow.get(&JobKind::Text)?.iter().map(AllowRule::to_string);
        routes.find(|route| route.ends_with(path) || route.ends_with("/**"))?;

        let mut settings = ProviderSettings { options, ..own.clone() };
        settings.grant.allow = grant.allow;
        settings.grant.headers = grant.headers;
        Some(BundledWire { kind: self.kind, component: self.component.clone(), settings })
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
