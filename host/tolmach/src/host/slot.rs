//! A configured provider, which is made when it is first needed.

use std::sync::Arc;

use tokio::sync::OnceCell;
use tolmach_core::{
    CallOptions, EventStream, Job, Model, Profile, Provider, Relay, Request, Result, TokenCount, async_trait,
};

use super::Maker;
use crate::{ConfigError, ProviderConfig};

#[derive(Clone)]
pub(super) struct Slot {
    settings: Arc<ProviderConfig>,
    /// What is known before the adapter has described itself. The rest is unknown, so it is tried.
    profile: Arc<Profile>,
    maker: Arc<Maker>,
    made: Arc<OnceCell<Arc<dyn Provider>>>,
}

impl Slot {
    /// `made` is the embedder's own provider of this name, if there is one.
    pub fn new(name: &str, settings: &ProviderConfig, maker: Arc<Maker>, made: Option<Arc<dyn Provider>>) -> Self {
        let profile = Profile {
            name: name.into(),
            default_model: settings.default_model.clone(),
            models: settings.models.clone(),
            ..Profile::named(settings.type_or(name))
        };
        let base_model = settings.options.get("base_model").and_then(|name| name.as_str());
        let profile = Arc::new(maker.runtime.catalog.attach(profile, base_model));
        Self { settings: Arc::new(settings.clone()), profile, maker, made: Arc::new(OnceCell::new_with(made)) }
    }

    pub async fn load(&self) -> Result<Arc<dyn Provider>, ConfigError> {
        let name = &self.profile.name;
        let make = async || match self.maker.key_problems.iter().find(|problem| problem.is_about_key_of(name)) {
            Some(problem) => Err(problem.clone().into()),
            None => self.maker.make(name, &self.settings).await,
        };
        let made = self.made.get_or_try_init(make).await;
        made.cloned().map_err(|error| ConfigError { code: error.code, ..self.maker.source.error(error.problems) })
    }

    /// Whether it has this type. The embedder's own provider has one that is not registered.
    pub fn is_of(&self, provider_type: &str) -> bool {
        let made = self.made.get().and_then(|made| made.profile(None).ok());
        made.as_ref().unwrap_or(&self.profile).provider_type == provider_type
    }

    /// What the router should call. A provider that is ready is called directly.
    pub fn for_router(&self) -> Arc<dyn Provider> {
        self.made.get().cloned().unwrap_or_else(|| Arc::new(self.clone()))
    }

    fn once_loaded(
        &self,
        options: CallOptions,
        start: impl FnOnce(&dyn Provider, CallOptions) -> EventStream + Send + 'static,
    ) -> EventStream {
        if let Some(provider) = self.made.get() {
            return start(&**provider, options);
        }
        let slot = self.clone();
        EventStream::from_future(async move {
            match slot.load_for(&options).await {
                Ok(provider) => start(&*provider, options),
                Err(error) => error.into(),
            }
        })
    }

    async fn load_for(&self, options: &CallOptions) -> Result<Arc<dyn Provider>> {
        Ok(options.unless_interrupted(self.load()).await??)
    }
}

#[async_trait]
impl Provider for Slot {
    fn profile(&self, model: Option<&str>) -> Result<Arc<Profile>> {
        self.made.get().map_or_else(|| Ok(self.profile.clone()), |provider| provider.profile(model))
    }

    fn call(&self, job: Job, options: CallOptions) -> EventStream {
        self.once_loaded(options, |provider, options| provider.call(job, options))
    }

    fn relay(&self, relay: Relay, options: CallOptions) -> EventStream {
        self.once_loaded(options, |provider, options| provider.relay(relay, options))
    }

    async fn models(&self, options: CallOptions) -> Result<Vec<Model>> {
        self.load_for(&options).await?.models(options).await
    }

    async fn count_tokens(&self, request: Request, options: CallOptions) -> Result<TokenCount> {
        self.load_for(&options).await?.count_tokens(request, options).await
    }
}
