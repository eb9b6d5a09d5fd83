//! What the operator decides for one provider.

use std::{collections::BTreeMap, sync::Arc};

use tolmach_catalog::Catalog;
use tolmach_core::{JobKind, Json, ModelFacts, Result};
use tolmach_policy::{BaseUrl, Defaults, FixedHeaders, GrantSettings, Limits, Secret, Timeouts, wit::common::Config};

use crate::egress::KeySource;

/// One provider's settings, all literal: no variable or file is read for them. The default has no network and no key.
#[derive(Clone, Debug, Default)]
pub struct ProviderSettings {
    /// Its name in events, errors and logs.
    pub name: String,
    /// Its `type`, by which a request's `extra` is keyed; the adapter's kind if empty.
    pub provider_type: String,
    /// Where the adapter may send what.
    pub grant: GrantSettings,
    /// What it may read during a call.
    pub files: crate::Files,
    /// The key, which the adapter never sees.
    pub key: Option<Arc<dyn KeySource>>,
    /// Whether the machine's identity may take the place of a missing key. Never set it for a user's settings.
    pub may_use_identity: bool,
    /// Where that identity may go, besides its cloud's own origins.
    pub identity_origins: Vec<BaseUrl>,
    /// Headers that go wherever the key goes.
    pub fixed_headers: FixedHeaders,
    /// Names the vendor's account, so that signed reasoning outlives a change of key. The key names it otherwise.
    pub account: Option<String>,
    /// An object with the adapter's own options.
    pub options: Option<Json>,
    /// The model for requests that name none.
    pub default_model: Option<String>,
    /// The same for one job, where that needs another.
    pub default_models: BTreeMap<JobKind, String>,
    /// Values for requests that leave them out.
    pub defaults: Defaults,
    /// Facts of its models, which win over the catalogue's.
    pub models: BTreeMap<String, ModelFacts>,
    /// What is known of models; the bundled catalogue by default.
    pub catalog: Catalog,
    /// What one call may use.
    pub limits: Limits,
    /// How much of each instance does not draw on the [memory budget](crate::SandboxOptions::memory), in bytes. It is
    /// for an adapter that is known to leave that much untouched, or whose memory is provided for otherwise.
    pub uncounted_memory: u64,
    /// What it shares with the other providers of its adapter.
    pub shared_limits: crate::SharedLimits,
    /// How long one call may take.
    pub timeouts: Timeouts,
}

impl ProviderSettings {
    /// The part that the adapter sees.
    pub(crate) fn adapter_config(&self) -> Config {
        Config {
            provider_type: self.provider_type.clone(),
            base_url: self.grant.base_url.as_ref().map(ToString::to_string),
            options: self.options.clone().map_or_else(|| "{}".into(), Into::into),
            extra: Vec::new(),
        }
    }

    /// The option that names the model behind an id that doesn't tell.
    pub(crate) fn base_model(&self) -> Option<String> {
        let options: serde_json::Value = self.options.as_ref()?.parse().ok()?;
        options.get("base_model")?.as_str().map(Into::into)
    }

    pub(crate) async fn current_key(&self) -> Result<Option<Secret>> {
        match &self.key {
            Some(source) => source.key().await.map(Some),
            None => Ok(None),
        }
    }
}
