//! What a package calls: a whole host, or one user's provider.

use std::sync::Arc;

use bytes::Bytes;
use tolmach::{
    CallOptions, ConfigFile, Destination, EventStream, Job, JobKind, Model, Profile, Request, TokenCount, async_trait,
    server::Backend,
};

use tolmach_core::Relay;

use crate::{
    Call, Host, Local, Options, Packed, Response, Result, Task,
    packed::to_json,
    service::{self, Service},
};

/// Something that does jobs. Clones share everything.
#[derive(Clone)]
pub struct Provider(Origin);

#[derive(Clone)]
enum Origin {
    Host(Host),
    Made(Arc<Local<Target>>),
}

/// A provider of the library's, and the server's service in front of it.
pub(crate) struct Target {
    pub provider: Arc<dyn tolmach::Provider>,
    service: Service,
}

impl Target {
    pub fn new(provider: Arc<dyn tolmach::Provider>, backend: Backend, file: Option<ConfigFile>) -> Self {
        Self { provider, service: Service::new(backend, file) }
    }
}

impl Provider {
    /// A provider that was made from this host while it ran.
    pub fn new(provider: Arc<dyn tolmach::Provider>, host: &tolmach::Host) -> Self {
        let backend = Backend::new(Shared(provider.clone())).memory(host.memory().clone());
        Self(Origin::Made(Arc::new(Local::new(Target::new(provider, backend, None)))))
    }

    pub(crate) fn of_host(host: Host) -> Self {
        Self(Origin::Host(host))
    }

    pub(crate) async fn target(&self) -> Result<&Target> {
        match &self.0 {
            Origin::Host(host) => Ok(&host.built().await?.target),
            Origin::Made(target) => target.get(),
        }
    }

    /// Starts a job, which is named as in the configuration: `text`, `speech` and so on.
    pub fn call(&self, job: &str, request: Packed, options: Options) -> Result<Call> {
        Call::start(self.clone(), request.into_job(job)?, options)
    }

    /// The models on offer, as JSON.
    pub fn models(&self, options: Options) -> Task<String> {
        let this = self.clone();
        Task::spawn(async move { Ok(to_json(&this.target().await?.provider.models(options.start()?).await?)) })
    }

    /// The size of a request for text, as JSON.
    pub fn count_tokens(&self, request: Packed, options: Options) -> Task<String> {
        let this = self.clone();
        let request = request.into_request();
        Task::spawn(async move {
            let count = this.target().await?.provider.count_tokens(request?, options.start()?).await?;
            Ok(to_json(&count))
        })
    }

    /// Sends a request into the server's own service, with no socket. Of the URL, only the path and the query count.
    pub fn request(&self, method: &str, url: &str, headers: Vec<(String, Bytes)>, body: Bytes) -> Task<Response> {
        let this = self.clone();
        let request = service::request(method, url, headers, body);
        Task::spawn(async move { this.target().await?.service.respond(request?).await })
    }
}

/// A [`Backend`] wants to own its provider.
struct Shared(Arc<dyn tolmach::Provider>);

#[async_trait]
impl tolmach::Provider for Shared {
    fn profile(&self, model: Option<&str>) -> tolmach::Result<Arc<Profile>> {
        self.0.profile(model)
    }

    fn destinations(&self, model: Option<&str>, job: JobKind) -> tolmach::Result<Vec<Destination>> {
        self.0.destinations(model, job)
    }

    fn call(&self, job: Job, options: CallOptions) -> EventStream {
        self.0.call(job, options)
    }

    fn relay(&self, relay: Relay, options: CallOptions) -> EventStream {
        self.0.relay(relay, options)
    }

    async fn models(&self, options: CallOptions) -> tolmach::Result<Vec<Model>> {
        self.0.models(options).await
    }

    async fn count_tokens(&self, request: Request, options: CallOptions) -> tolmach::Result<TokenCount> {
        self.0.count_tokens(request, options).await
    }
}
