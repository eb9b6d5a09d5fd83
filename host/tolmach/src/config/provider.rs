//! An entry of `providers`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use serde::{Deserialize, Serialize, Serializer, ser::Error};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use tolmach_core::{JobKind, ModelFacts};
use tolmach_policy::{Allow, Auth, BaseUrl, FixedHeaders, Secret};
use tolmach_router::ProviderRouting;
use tolmach_sandbox::{
    Defaults, Limits, Timeouts,
    egress::{KeyFile, KeySource},
};

use super::{AdapterGrant, Preset, flat::deserialize_flat};

/// One account at one vendor. What is left unset comes from its type.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ProviderConfig {
    /// A bundled adapter, a preset, a name under `adapters`, or a registered kind. It is the provider's name if absent.
    #[serde(rename = "type")]
    pub provider_type: Option<String>,
    /// Where the vendor is.
    pub base_url: Option<BaseUrl>,
    /// The key. The adapter never sees it, and `Debug` hides it. It is serialised in the clear.
    #[serde(serialize_with = "expose_key")]
    pub api_key: Option<Secret>,
    /// A file that holds the key. A new key in it takes effect at once.
    pub api_key_file: Option<PathBuf>,
    /// A store of your own that is asked for the key at each call. Serialising it is an error.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "refuse_key_source")]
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
    #[serde(with = "tolmach_policy::seconds")]
    pub timeout: Option<Duration>,
    /// How long one call may take.
    pub timeouts: Timeouts,
    /// What one call may consume.
    pub limits: Limits,
    /// How the key is sent.
    pub auth: Option<Auth>,
    /// Where the machine's identity may go, besides its cloud's own origins.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub identity_origins: Vec<BaseUrl>,
    /// Headers that go wherever the key goes. The adapter never sees them. They are serialised in the clear.
    #[serde(skip_serializing_if = "FixedHeaders::is_empty")]
    pub fixed_headers: FixedHeaders,
    /// Routes that replace its type's, job by job.
    pub allow: Allow,
    /// Request headers that the adapter may set, besides its type's.
    pub headers: Vec<String>,
    /// Files that the adapter may read, by name, over those of its type.
    pub files: BTreeMap<String, PathBuf>,
    /// How the router treats it. In a file these keys stand beside the others.
    #[serde(flatten)]
    pub routing: ProviderRouting,
}

deserialize_flat!(ProviderConfig {
    provider_type as "type", base_url, api_key, api_key_file, public_only, default_model, default_models, defaults,
    models, options, tokenizer, timeout with Seconds, timeouts, limits, auth, identity_origins, fixed_headers, allow,
    headers, files;
    routing: enabled, priority, weight, max_retries, backoff, max_wait, account, local, rank, breaker, rate
});

#[derive(Deserialize)]
#[serde(transparent)]
struct Seconds(#[serde(with = "tolmach_policy::seconds")] Option<Duration>);

/// A placeholder would be read back as the key, and leaving the key out would change what the configuration means.
fn expose_key<S: Serializer>(key: &Option<Secret>, serializer: S) -> Result<S::Ok, S::Error> {
    key.as_ref().map(Secret::expose).serialize(serializer)
}

fn refuse_key_source<S: Serializer>(_: &Option<Arc<dyn KeySource>>, _: S) -> Result<S::Ok, S::Error> {
    Err(S::Error::custom("a provider's `key_source` can't be serialised"))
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
        AdapterGrant {
            allow: self.allow.clone(),
            auth: self.auth.clone(),
            headers: self.headers.clone(),
            files: self.files.clone(),
            limits: self.limits,
            timeouts: self.timeouts.or(self.timeout.map(Timeouts::short).unwrap_or_default()),
        }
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

    /// What its name stands for. After a reload that changes this, what was known of its health no longer applies.
    pub(crate) fn identity(&self) -> String {
        let key = self.api_key.as_ref().map(|key| hex::encode(Sha256::digest(key.expose())));
        let base_url = self.base_url.as_ref().map(ToString::to_string);
        let auth = serde_json::to_vec(&(&self.auth, &self.fixed_headers)).unwrap_or_default();
        let auth = hex::encode(Sha256::digest(auth));
        format!("{:?}", (&self.provider_type, base_url, key, &self.api_key_file, auth))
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
