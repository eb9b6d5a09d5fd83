//! The providers of one configuration, behind one router.

mod builder;
#[cfg(feature = "tokenizer")]
mod counting;
#[cfg(feature = "local")]
mod local;
mod maker;
mod memory;
mod sandboxed;
mod slot;
mod unpacked;

use std::{fmt, sync::Arc};

use indexmap::IndexMap;
use tolmach_core::{
    Blocking, CallOptions, Error, ErrorCode, EventStream, Job, MemoryBudget, Model, Profile, Provider, Registration,
    Relay, Request, Result, TokenCount, async_trait,
};
use tolmach_router::Router;

#[cfg(feature = "local")]
pub use self::local::LocalModel;
pub use self::{builder::HostBuilder, maker::Factory, unpacked::Unpacked};
use self::{
    maker::Maker,
    sandboxed::{Component, Sandboxed},
    slot::Slot,
};
use crate::{AdapterConfig, Config, ConfigError, Problem, ProviderConfig, document::redacted};

/// Every provider and route of a configuration, as one [`Provider`]. Clones share everything.
///
/// A request's model is `ROUTE`, `PROVIDER` or `PROVIDER/MODEL`. With none, it is the route `default`, or else every
/// enabled provider by priority. A process can have several hosts.
#[derive(Clone)]
pub struct Host {
    router: Router,
    maker: Arc<Maker>,
    providers: Arc<IndexMap<String, Slot>>,
    #[cfg(feature = "local")]
    _downloads: Option<local::Downloads>,
}

impl Host {
    /// A host for the user's configuration file, or else for the vendors whose keys are in the environment.
    pub async fn load() -> Result<Self, ConfigError> {
        Self::new(crate::ConfigFile::find(None)?.draft()).await
    }

    /// A host for this configuration. It loads the adapters that enabled providers use, and lists all that is wrong.
    ///
    /// It starts to get the models of its `local` providers, if it has any, and does not wait for them.
    pub async fn new(config: Config) -> Result<Self, ConfigError> {
        Self::builder().build(config).await
    }

    /// A host for programs that are not async.
    pub fn blocking(config: Config) -> Result<Blocking, ConfigError> {
        Blocking::new(Self::new(config))
    }

    /// Begins a host that has providers, kinds or settings of your own.
    pub fn builder() -> HostBuilder {
        HostBuilder::default()
    }

    /// The names of the enabled providers, in the order in which they were written.
    pub fn provider_names(&self) -> impl Iterator<Item = &str> {
        self.providers.keys().map(String::as_str)
    }

    /// One enabled provider, loaded. Calls to it pass by the router, so they are not retried.
    pub async fn provider(&self, name: &str) -> Result<Arc<dyn Provider>> {
        let unknown =
            || Error::new(ErrorCode::ProviderNotFound, format!("no enabled provider is named `{}`", redacted(name)));
        Ok(self.providers.get(name).ok_or_else(unknown)?.load().await?)
    }

    /// The memory budget that its calls draw on. Hosts from clones of one builder share it.
    pub fn memory(&self) -> &MemoryBudget {
        &self.maker.runtime.sandbox.options.memory
    }

    /// The router, which tells how each provider is doing.
    pub fn router(&self) -> &Router {
        &self.router
    }

    /// Makes a provider from one user's settings, taken literally: no variable and no file is read for it.
    ///
    /// Its type's adapter is loaded once for the host, so this is cheap enough to do for each request. Set
    /// [`public_only`](ProviderConfig::public_only) if the user supplies the base URL. The provider is not added to
    /// the host. For retries and fallback, put it in a [`Router`].
    pub async fn make_provider(&self, name: &str, settings: &ProviderConfig) -> Result<Arc<dyn Provider>> {
        let files = [
            ("api_key_file", settings.api_key_file.is_some()),
            ("tokenizer", settings.tokenizer_file().is_some()),
            ("files", !settings.files.is_empty()),
        ];
        if let Some((key, _)) = files.iter().find(|(_, is_set)| *is_set) {
            let problem =
                Problem::new(format!("providers.{name}.{key}"), "no file is read for a provider made at run time");
            return Err(ConfigError::from(problem).into());
        }
        Ok(self.maker.make(name, settings).await?)
    }

    /// Adds a kind of provider for [`make_provider`](Self::make_provider), until the handle is dropped.
    pub fn register(&self, kind: impl Into<String>, factory: impl Factory + 'static) -> Registration {
        self.maker.kinds.register(kind, Arc::new(factory))
    }

    /// Loads an adapter and adds it as a kind of provider, until the handle is dropped.
    pub async fn register_adapter(&self, kind: &str, adapter: AdapterConfig) -> Result<Registration> {
        let component = Component::new(kind, adapter, &self.maker.runtime);
        component.load().await?;
        Ok(self.register(kind, Sandboxed::new(component, None)))
    }

    /// Every `type` that a provider can have, in alphabetical order.
    pub fn kinds(&self) -> Vec<String> {
        self.maker.kinds.kinds()
    }

    /// The local tokenizers, to which you can add.
    #[cfg(feature = "tokenizer")]
    pub fn tokenizers(&self) -> &crate::Tokenizers {
        &self.maker.tokenizers
    }
}

#[async_trait]
impl Provider for Host {
    fn profile(&self, model: Option<&str>) -> Result<Arc<Profile>> {
        self.router.profile(model)
    }

    fn call(&self, job: Job, options: CallOptions) -> EventStream {
        self.router.call(job, options)
    }

    fn relay(&self, relay: Relay, options: CallOptions) -> EventStream {
        self.router.relay(relay, options)
    }

    async fn models(&self, options: CallOptions) -> Result<Vec<Model>> {
        self.router.models(options).await
    }

    async fn count_tokens(&self, request: Request, options: CallOptions) -> Result<TokenCount> {
        self.router.count_tokens(request, options).await
    }
}

#[cfg(feature = "server")]
impl From<Host> for tolmach_server::Backend {
    fn from(host: Host) -> Self {
        use tolmach_server::Breaker;
        let router = host.router().clone();
        let memory = host.memory().clone();
        let backend = Self::new(host).memory(memory);
        #[cfg(feature = "tokenizer")]
        let backend = backend.token_decoder(crate::tokenizer::decode);
        backend.breakers(move || {
            let providers = router.status().into_iter();
            providers.map(|status| Breaker { provider: status.name, state: status.breaker.as_str() }).collect()
        })
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Host").field("providers", &self.providers.keys()).finish_non_exhaustive()
    }
}
