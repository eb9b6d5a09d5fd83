//! The second adapter of a bundled type, such as Responses for `openai`.

use std::sync::Arc;

use tolmach_core::{JobKind, Result, async_trait};
use tolmach_policy::AllowRule;
use tolmach_sandbox::{Adapter, ProviderSettings, WireSource};

use super::sandboxed::{Component, Runtime, settings};
use crate::{AdapterConfig, Environment, ProviderConfig, bundled::Bundled, config::Preset};

/// The type that is another's second wire.
pub(super) struct OtherPreset {
    pub bundled: &'static Bundled,
    preset: Preset,
    options: Vec<String>,
}

/// What all providers of one type share of it.
pub(super) struct OtherType {
    other: OtherPreset,
    component: Arc<Component>,
}

/// The same for one provider.
pub(super) struct BundledWire {
    kind: &'static str,
    component: Arc<Component>,
    settings: ProviderSettings,
}

impl OtherPreset {
    /// Absent if the type has no other wire, or the build lacks its adapter.
    pub fn of(preset: &Preset) -> Option<Self> {
        let other = preset.other_wire.as_ref()?;
        let (_, bundled) = Preset::types().find(|(name, _)| *name == other.provider_type)?;
        Some(Self {
            bundled,
            preset: Preset::find(&other.provider_type, &Environment::empty())?.ok()?,
            options: other.options.clone(),
        })
    }

    /// A provider's own settings with this type's routes. Absent if the operator's routes don't lead to this wire.
    pub fn settings(&self, own: &ProviderSettings, config: &ProviderConfig) -> Option<ProviderSettings> {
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
        Some(settings)
    }
}

impl OtherType {
    pub fn of(preset: &Preset, runtime: &Runtime) -> Option<Self> {
        let other = OtherPreset::of(preset)?;
        let component = Component::new(other.bundled.name, AdapterConfig::bytes(other.bundled.component), runtime);
        Some(Self { other, component })
    }

    pub fn for_provider(&self, own: &ProviderSettings, config: &ProviderConfig) -> Option<BundledWire> {
        let settings = self.other.settings(own, config)?;
        Some(BundledWire { kind: self.other.bundled.name, component: self.component.clone(), settings })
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
