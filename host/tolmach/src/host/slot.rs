//! A configured provider, which is made when it is first needed.

use std::sync::Arc;

use futures_util::{FutureExt, stream};
use tokio::sync::OnceCell;
use tolmach_core::{CallOptions, EventStream, Job, Model, Profile, Provider, Request, Result, TokenCount, async_trait};

use super::Maker;
use crate::{ConfigError, ProviderConfig, config::Source};

#[derive(Clone)]
pub(super) enum Slot {
    Ready(Arc<dyn Provider>),
    Lazy(Arc<LazyProvider>),
}

pub(super) struct LazyProvider {
    settings: ProviderConfig,
    /// What is known before the adapter has described itself. The rest is unknown, so it is tried.
    profile: Arc<Profile>,
    maker: Arc<Maker>,
    source: Arc<Source>,
    made: OnceCell<Arc<dyn Provider>>,
}

impl Slot {
    pub fn lazy(name: &str, settings: ProviderConfig, maker: Arc<Maker>, source: Arc<Source>) -> Self {
        let profile = Arc::new(Profile {
            name: name.into(),
            default_model: settings.default_model.clone(),
            models: settings.models.clone(),
            ..Profile::named(settings.type_or(name))
        });
        Self::Lazy(Arc::new(LazyProvider { settings, profile, maker, source, made: OnceCell::new() }))
    }

    pub async fn load(&self) -> Result<Arc<dyn Provider>, ConfigError> {
        let lazy = match self {
            Self::Ready(provider) => return Ok(provider.clone()),
            Self::Lazy(lazy) => lazy,
        };
        let made = lazy.made.get_or_try_init(|| lazy.maker.make(&lazy.profile.name, &lazy.settings)).await;
        made.cloned().map_err(|error| ConfigError { code: error.code, ..lazy.source.error(error.problems) })
    }

    /// What the router should call. A provider that is ready is called directly.
    pub fn for_router(&self) -> Arc<dyn Provider> {
        self.loaded().cloned().unwrap_or_else(|| Arc::new(self.clone()))
    }

    fn loaded(&self) -> Option<&Arc<dyn Provider>> {
        match self {
            Self::Ready(provider) => Some(provider),
            Self::Lazy(lazy) => lazy.made.get(),
        }
    }

    async fn load_for(&self, options: &CallOptions) -> Result<Arc<dyn Provider>> {
        tokio::select! {
            provider = self.load() => Ok(provider?),
            error = options.interrupted() => Err(error),
        }
    }
}

#[async_trait]
impl Provider for Slot {
    fn profile(&self, model: Option<&str>) -> Result<Arc<Profile>> {
        match self {
            Self::Ready(provider) => provider.profile(model),
            Self::Lazy(lazy) => {
                lazy.made.get().map_or_else(|| Ok(lazy.profile.clone()), |provider| provider.profile(model))
            }
        }
    }

    fn call(&self, job: Job, options: CallOptions) -> EventStream {
        if let Some(provider) = self.loaded() {
            return provider.call(job, options);
        }
        let slot = self.clone();
        let batches = async move {
            let mut events = match slot.load_for(&options).await {
                Ok(provider) => provider.call(job, options),
                Err(error) => error.into(),
            };
            stream::poll_fn(move |context| events.poll_batch(context))
        };
        EventStream::from_batches(batches.flatten_stream())
    }

    async fn models(&self, options: CallOptions) -> Result<Vec<Model>> {
        self.load_for(&options).await?.models(options).await
    }

    async fn count_tokens(&self, request: Request, options: CallOptions) -> Result<TokenCount> {
        self.load_for(&options).await?.count_tokens(request, options).await
    }
}
