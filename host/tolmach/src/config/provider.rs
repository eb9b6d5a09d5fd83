//! An entry of `providers`.

use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
    sync::Arc,
    time::Duration,
};

use serde::{Deserialize, Deserializer, de::Error};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use tolmach_core::{JobKind, ModelFacts};
use tolmach_policy::{Allow, Auth, BaseUrl, Secret};
use tolmach_router::ProviderRouting;
use tolmach_sandbox::{
    Defaults, Limits, Timeouts,
    egress::{KeyFile, KeySource},
};

use super::{AdapterGrant, Preset};

/// One account at one vendor. What is left unset comes from its type.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProviderConfig {
    /// A bundled adapter, a preset, a name under `adapters`, or a registered kind. It is the provider's name if absent.
    #[serde(rename = "type")]
    pub provider_type: Option<String>,
    /// Where the vendor is.
    #[serde(deserialize_with = "parsed")]
    pub base_url: Option<BaseUrl>,
    /// The key. The adapter never sees it.
    #[serde(deserialize_with = "parsed")]
    pub api_key: Option<Secret>,
    /// A file that holds the key. A new key in it takes effect at once.
    pub api_key_file: Option<PathBuf>,
    /// A store of your own that is asked for the key at each call.
    #[serde(skip)]
    pub key_source: Option<Arc<dyn KeySource>>,
    /// Refuses private addresses, as is right when the base URL comes from someone you don't trust.
    pub public_only: bool,
    /// The model for requests that name none.
    pub default_model: Option<String>,
    /// The same for single jobs, which wins over `default_model`.
    pub default_models: BTreeMap<JobKind, String>,
    /// Settings for requests that leave them out.
    pub defaults: Defaults,
    /// What the vendor doesn't tell of its models.
    pub models: BTreeMap<String, ModelFacts>,
    /// The adapter's own settings.
    pub options: Map<String, Value>,
    /// What counts tokens where the vendor doesn't: a registered tokenizer's name, or the path of a `tokenizer.json`.
    pub tokenizer: Option<String>,
    /// One time for the `connect`, `idle` and `read` timeouts, where `timeouts` doesn't set them.
    #[serde(deserialize_with = "Timeouts::deserialize_seconds")]
    pub timeout: Option<Duration>,
    /// How long one call may take.
    pub timeouts: Timeouts,
    /// What one call may consume.
    pub limits: Limits,
    /// How the key is sent.
    pub auth: Option<Auth>,
    /// Routes that replace its type's, job by job.
    pub allow: Allow,
    /// Request headers that the adapter may set, besides its type's.
    pub headers: Vec<String>,
    /// Files that the adapter may read, by name, over those of its type.
    pub files: BTreeMap<String, PathBuf>,
    /// How the router treats it. In a file these keys stand beside the others.
    #[serde(rename = "..")]
    pub routing: ProviderRouting,
}

impl ProviderConfig {
    /// A provider of this type, with nothing else set.
    pub fn new(provider_type: impl Into<String>) -> Self {
        Self { provider_type: Some(provider_type.into()), ..Self::default() }
    }

    /// Its type, given its name.
    pub fn type_or<'a>(&'a self, name: &'a str) -> &'a str {
        self.provider_type.as_deref().unwrap_or(name)
    }

    /// Where its key comes from, if it has one.
    pub fn key(&self) -> Option<Arc<dyn KeySource>> {
        let literal = || Some(Arc::new(self.api_key.clone()?) as _);
        self.key_source.clone().or_else(literal).or_else(|| Some(Arc::new(KeyFile(self.api_key_file.clone()?))))
    }

    pub(crate) fn grant(&self) -> AdapterGrant {
        let (allow, auth, headers) = (self.allow.clone(), self.auth.clone(), self.headers.clone());
        let timeouts = self.timeouts.or(self.timeout.map(Timeouts::short).unwrap_or_default());
        AdapterGrant { allow, auth, headers, files: self.files.clone(), limits: self.limits, timeouts }
    }

    /// Its settings for the router. Providers with one key at one origin are one account.
    pub(crate) fn routing(&self) -> ProviderRouting {
        let from_key = || {
            let file = || self.api_key_file.as_ref().map(|path| path.as_os_str().as_encoded_bytes());
            let key = self.api_key.as_ref().map(|key| key.expose().as_bytes()).or_else(file)?;
            let origin = self.base_url.as_ref().map(|base_url| base_url.origin().to_string()).unwrap_or_default();
            Some(format!("{origin} {}", hex::encode(Sha256::digest(key))))
        };
        ProviderRouting { account: self.routing.account.clone().or_else(from_key), ..self.routing.clone() }
    }

    pub(crate) fn tokenizer_file(&self) -> Option<&Path> {
        self.tokenizer.as_deref().filter(|name| name.ends_with(".json")).map(Path::new)
    }

    /// Adds the options and default models that it doesn't set itself.
    pub(crate) fn take_defaults_from(&mut self, preset: &Preset) {
        for (key, value) in &preset.options {
            self.options.entry(key).or_insert_with(|| value.clone());
        }
        // The operator's model may be meant for any job, so none of the preset's may take its place.
        if self.default_model.is_none() || self.default_model == preset.default_model {
            self.default_model.clone_from(&preset.default_model);
            for (job, model) in &preset.default_models {
                self.default_models.entry(*job).or_insert_with(|| model.clone());
            }
        }
    }
}

/// Reads a text as a `T`.
pub(super) fn parsed<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err: fmt::Display>,
{
    Option::<String>::deserialize(deserializer)?.map(|text| text.parse().map_err(D::Error::custom)).transpose()
}
