//! The provider that every call goes to first.

use std::sync::Arc;

use tolmach_core::{
    CallOptions, Destination, EventStream, Job, JobKind, Model, Profile, Provider, Relay, Request, Result, TokenCount,
    async_trait,
};

use crate::plan;

/// Gives requests with no model to the route that was built. If the settings are wrong, each call fails with that, so
/// a server checks a client's key before it says why.
#[derive(Clone)]
pub struct Root(pub Result<Arc<dyn Provider>>);

impl Root {
    fn inner(&self) -> Result<&dyn Provider> {
        self.0.as_deref().map_err(Clone::clone)
    }
}

#[async_trait]
impl Provider for Root {
    fn profile(&self, model: Option<&str>) -> Result<Arc<Profile>> {
        self.inner()?.profile(or_default(model))
    }

    fn destinations(&self, model: Option<&str>, job: JobKind) -> Result<Vec<Destination>> {
        self.inner()?.destinations(or_default(model), job)
    }

    fn call(&self, mut job: Job, options: CallOptions) -> EventStream {
        *job.model_mut() = or_default(job.model()).map(Into::into);
        self.inner().map_or_else(Into::into, |inner| inner.call(job, options))
    }

    fn relay(&self, mut relay: Relay, options: CallOptions) -> EventStream {
        relay.model = or_default(relay.model.as_deref()).map(Into::into);
        self.inner().map_or_else(Into::into, |inner| inner.relay(relay, options))
    }

    async fn models(&self, options: CallOptions) -> Result<Vec<Model>> {
        self.inner()?.models(options).await
    }

    async fn count_tokens(&self, mut request: Request, options: CallOptions) -> Result<TokenCount> {
        request.model = or_default(request.model.as_deref()).map(Into::into);
        self.inner()?.count_tokens(request, options).await
    }
}

fn or_default(model: Option<&str>) -> Option<&str> {
    model.filter(|model| !model.is_empty()).or(plan::get().default_model.as_deref())
}
