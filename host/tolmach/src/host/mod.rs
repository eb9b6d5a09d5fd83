//! The providers of one configuration, behind one router.

#[cfg(feature = "server")]
mod backend;
mod builder;
mod ceiling;
#[cfg(feature = "tokenizer")]
mod counting;
mod extra;
#[cfg(feature = "local")]
mod local;
mod maker;
mod memory;
mod other_wire;
mod run_time;
mod sandboxed;
mod slot;
mod unpacked;

use std::{fmt, sync::Arc};

use indexmap::IndexMap;
use tolmach_core::{
    Blocking, CallOptions, Destination, Error, ErrorCode, EventStream, Job, JobKind, MemoryBudget, Model, Profile,
    Provider, Relay, Request, Result, TokenCount, async_trait,
};
use tolmach_router::Router;

#[cfg(feature = "local")]
pub use self::local::LocalModel;
pub(crate) use self::maker::Maker;
use self::slot::Slot;
pub use self::{builder::HostBuilder, maker::Factory, unpacked::Unpacked};
use crate::{Config, ConfigError, document::redacted};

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

    /// How many calls of one adapter can run at once, if the sandbox has started and has a pool. More wait.
    pub fn max_calls_per_adapter(&self) -> Option<u32> {
        self.maker.runtime.sandbox.if_started()?.max_calls_per_adapter()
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

    /// Every `type` that a provider can have, in alphabetical order.
    pub fn kinds(&self) -> Vec<String> {
        self.maker.kinds.kinds()
    }

    pub(crate) fn maker(&self) -> &Arc<Maker> {
        &self.maker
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

    fn destinations(&self, model: Option<&str>, job: JobKind) -> Result<Vec<Destination>> {
        self.router.destinations(model, job)
    }

    fn call(&self, mut job: Job, options: CallOptions) -> EventStream {
        let warnings = self.unknown_types(job.extra_mut().keys());
        self.router.call(job, options).preceded_by(warnings)
    }

    fn relay(&self, relay: Relay, options: CallOptions) -> EventStream {
        let warnings = self.unknown_types(relay.request.extra_keys());
        self.router.relay(relay, options).preceded_by(warnings)
    }

    async fn models(&self, options: CallOptions) -> Result<Vec<Model>> {
        self.router.models(options).await
    }

    async fn count_tokens(&self, request: Request, options: CallOptions) -> Result<TokenCount> {
        self.router.count_tokens(request, options).await
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Host").field("providers", &self.providers.keys()).finish_non_exhaustive()
    }
}
