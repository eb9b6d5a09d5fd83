//! The factory of an adapter's providers.

use std::{
    env,
    path::Path,
    sync::{Arc, OnceLock},
};

use bytes::Bytes;
use etcetera::BaseStrategy;
use tokio::{fs::File, io::AsyncReadExt, sync::OnceCell};
use tolmach_catalog::Catalog;
use tolmach_core::{CancellationToken, Json, Provider, async_trait};
use tolmach_policy::{AllowRule, GrantSettings};
use tolmach_sandbox::{
    Adapter, Files, LoadError, MAX_COMPONENT_BYTES, ProviderSettings, Sandbox, SandboxOptions, SetupError,
    SharedLimits, egress::Network,
};

use super::{Factory, memory, other_wire::OtherType};
use crate::{
    AdapterConfig, AdapterGrant, ConfigError, Environment, Problem, ProviderConfig,
    config::{Preset, vertex},
};

/// An instance is counted with its whole stack, its data and room for the host's side of it, since an adapter can fill
/// those. The bundled ones touch a few pages of them, and thousands of streams would not fit otherwise.
const BUNDLED_UNTOUCHED_BYTES: u64 = 2304 << 10;

/// A sandbox that starts when the first adapter is loaded.
pub(crate) struct LazySandbox {
    pub options: SandboxOptions,
    started: OnceCell<Sandbox>,
}

impl Default for LazySandbox {
    fn default() -> Self {
        let named = env::var_os("TOLMACH_CACHE").filter(|folder| !folder.is_empty()).map(Into::into);
        let cache = named.or_else(|| Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("tolmach")));
        Self::new(SandboxOptions { cache, memory: memory::default_budget(), ..SandboxOptions::default() })
    }
}

impl LazySandbox {
    pub fn new(options: SandboxOptions) -> Self {
        Self { options, started: OnceCell::new() }
    }

    pub fn if_started(&self) -> Option<&Sandbox> {
        self.started.get()
    }

    pub async fn get(&self) -> Result<&Sandbox, LoadError> {
        self.started.get_or_try_init(async || Sandbox::new(self.options.clone())).await
    }

    /// Reads and loads the adapter of an entry of `adapters`.
    pub async fn load(&self, name: &str, config: &AdapterConfig) -> Result<(Bytes, Adapter), Problem> {
        let problem = |key: &str, message| Problem::new(format!("adapters.{name}{key}"), message);
        let bytes = match (&config.component, &config.path) {
            (Some(bytes), _) => bytes.clone(),
            (None, path) if config.oci.is_some() && !path.as_deref().is_some_and(Path::exists) => {
                return Err(problem(".oci", format!("it has not been fetched; run `tolmach adapter add {name}`")));
            }
            (None, Some(path)) => {
                read(path).await.map_err(|error| problem(".path", format!("{}: {error}", path.display())))?
            }
            (None, None) => return Err(problem("", "`path` is missing".into())),
        };
        let loaded = async { self.get().await?.load(bytes.clone(), config.sha256).await };
        let adapter = loaded.await.map_err(|error| {
            let key = if matches!(error, LoadError::WrongDigest { .. }) { ".sha256" } else { "" };
            problem(key, format!("the adapter can't be loaded: {error}"))
        })?;
        Ok((bytes, adapter))
    }
}

/// Where a host's adapters run, how they reach their vendors, and what is known of those vendors' models.
#[derive(Clone)]
pub(crate) struct Runtime {
    pub sandbox: Arc<LazySandbox>,
    pub network: Network,
    pub catalog: Catalog,
}

/// An adapter that is loaded once, when it is first needed. Its presets share it.
pub(super) struct Component {
    name: String,
    config: AdapterConfig,
    runtime: Runtime,
    loaded: OnceCell<Adapter>,
    shared_limits: SharedLimits,
    is_upload: bool,
}

impl Component {
    pub fn new(name: &str, config: AdapterConfig, runtime: &Runtime) -> Arc<Self> {
        Self::until(None, name, config, runtime)
    }

    /// With a token, an upload, whose providers stop when the token is cancelled.
    pub fn until(token: Option<CancellationToken>, name: &str, config: AdapterConfig, runtime: &Runtime) -> Arc<Self> {
        let is_upload = token.is_some();
        let shared_limits = SharedLimits::new(config.grant.limits.concurrency, token);
        Arc::new(Self {
            name: name.into(),
            config,
            runtime: runtime.clone(),
            loaded: OnceCell::new(),
            shared_limits,
            is_upload,
        })
    }

    pub async fn load(&self) -> Result<&Adapter, ConfigError> {
        let load = async || Ok(self.runtime.sandbox.load(&self.name, &self.config).await?.1);
        self.loaded.get_or_try_init(load).await
    }
}

/// Reads one byte more than a component may have, which is enough for the sandbox to refuse it.
async fn read(path: &Path) -> std::io::Result<Bytes> {
    let file = File::open(path).await?;
    let max_bytes = MAX_COMPONENT_BYTES as u64 + 1;
    let mut bytes = Vec::with_capacity(file.metadata().await?.len().min(max_bytes) as usize);
    file.take(max_bytes).read_to_end(&mut bytes).await?;
    Ok(bytes.into())
}

/// One `type` that an adapter serves.
pub(super) struct Sandboxed {
    component: Arc<Component>,
    /// Where its defaults are: under this name in the bundled manifests, or else in the adapter's own entry.
    bundled_type: Option<&'static str>,
    preset: OnceCell<Preset>,
    other_type: OnceLock<Option<OtherType>>,
}

impl Sandboxed {
    pub fn new(component: Arc<Component>, bundled_type: Option<&'static str>) -> Self {
        Self { component, bundled_type, preset: OnceCell::new(), other_type: OnceLock::new() }
    }

    fn read_preset(&self) -> Result<Preset, String> {
        // Variables were applied when the configuration was read, and users' own settings must not see them.
        let bundled = self.bundled_type.and_then(|name| Preset::find(name, &Environment::empty()));
        bundled.unwrap_or_else(|| Ok(Preset::granting(self.component.config.grant.clone())))
    }

    async fn provider(
        &self,
        name: &str,
        config: &ProviderConfig,
        may_use_identity: bool,
    ) -> Result<Arc<dyn Provider>, ConfigError> {
        let problem = |setting: Option<&str>, message: &str| {
            Problem::new(["providers", name].into_iter().chain(setting).collect::<Vec<_>>().join("."), message)
        };
        let preset = self.preset.get_or_try_init(async || self.read_preset()).await;
        let preset = preset.map_err(|message| problem(Some("type"), &message))?;
        let mut settings = settings(name, config.clone(), preset)?;
        settings.may_use_identity = may_use_identity;
        settings.catalog = self.component.runtime.catalog.clone();
        settings.shared_limits = self.component.shared_limits.clone();
        for (file, path) in &config.grant().or(&preset.grant).files {
            let setting = if config.files.contains_key(file) {
                format!("providers.{name}.files.{file}")
            } else {
                format!("adapters.{}.files.{file}", self.component.name)
            };
            let unusable = |error| Problem::new(setting, format!("{}: {error}", path.display()));
            settings.files.grant(file, path).await.map_err(unusable)?;
        }
        settings.uncounted_memory = match self.bundled_type {
            // Its files are its model's weights, and its `concurrency` bounds the copies of them.
            Some("local") => BUNDLED_UNTOUCHED_BYTES + settings.files.bytes().await,
            Some(_) => BUNDLED_UNTOUCHED_BYTES,
            None => 0,
        };
        let needs_base_url = settings.grant.allow.values().flatten().any(AllowRule::is_relative);
        if needs_base_url && settings.grant.base_url.is_none() {
            return Err(problem(None, "it needs a `base_url`").into());
        }
        let other_type = self.other_type.get_or_init(|| OtherType::of(preset, &self.component.runtime));
        let other_wire = other_type.as_ref().and_then(|other| other.for_provider(&settings, config));
        match self.component.load().await?.provider(settings, &self.component.runtime.network).await {
            Ok(provider) => Ok(Arc::new(match other_wire {
                Some(source) => provider.with_other_wire(source),
                None => provider,
            })),
            Err(SetupError::Invalid(found)) => {
                let problems = found.iter().map(|it| problem(it.setting.as_deref(), &it.message));
                Err(ConfigError::new(None, problems.collect()))
            }
            Err(error) => Err(problem(None, &error.to_string()).into()),
        }
    }
}

#[async_trait]
impl Factory for Sandboxed {
    async fn make(&self, name: &str, config: &ProviderConfig) -> Result<Arc<dyn Provider>, ConfigError> {
        self.provider(name, config, false).await
    }

    async fn make_trusted(&self, name: &str, config: &ProviderConfig) -> Result<Arc<dyn Provider>, ConfigError> {
        // The `auth` in an adapter's entry may be what the adapter asked for.
        let is_operators_choice = self.bundled_type.is_some() || config.auth.is_some();
        self.provider(name, config, is_operators_choice && !self.component.is_upload).await
    }

    async fn grant(&self) -> Option<AdapterGrant> {
        let preset = self.preset.get_or_try_init(async || self.read_preset()).await;
        Some(preset.map(|preset| preset.grant.clone()).unwrap_or_default())
    }
}

/// A provider's own settings over those of its type, with no file opened yet.
pub(super) fn settings(name: &str, mut config: ProviderConfig, preset: &Preset) -> Result<ProviderSettings, Problem> {
    config.take_defaults_from(preset);
    if let Some(publisher) = &preset.vertex_publisher {
        vertex::locate(name, &mut config, publisher)?;
    }
    config.base_url = config.base_url.or_else(|| preset.base_url.clone());
    let sibling = preset.sibling.as_ref().zip(config.base_url.as_ref()).and_then(|(sibling, url)| sibling.routes(url));
    let sibling = AdapterGrant { allow: sibling.unwrap_or_default(), ..AdapterGrant::default() };
    let grant = config.grant().or(&sibling).or(&preset.grant);
    let key = config.key();
    Ok(ProviderSettings {
        name: name.into(),
        provider_type: config.type_or(name).into(),
        grant: GrantSettings {
            base_url: config.base_url,
            allow: grant.allow,
            headers: grant.headers,
            auth: grant.auth.unwrap_or_default(),
            public_only: config.public_only,
            private_origins: Vec::new(),
        },
        files: Files::default(),
        key,
        may_use_identity: false,
        identity_origins: config.identity_origins,
        fixed_headers: config.fixed_headers,
        account: config.routing.account,
        options: Some(Json::from(serde_json::Value::Object(config.options))),
        default_model: config.default_model,
        default_models: config.default_models,
        defaults: config.defaults,
        models: config.models,
        catalog: Catalog::bundled(),
        limits: grant.limits,
        uncounted_memory: 0,
        shared_limits: SharedLimits::default(),
        timeouts: grant.timeouts,
    })
}
