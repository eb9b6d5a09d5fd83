//! An adapter as a provider, as `tolmach-sandbox` makes one on a host.
//!
//! The policy's `driver` decides when the adapter runs and what it is asked. Each run is a [`session`] with a sandbox.

mod session;
mod setup;
mod single;
mod streamed;

use std::sync::Arc;

pub use setup::Setup;
use tolmach_core::{
    CallOptions, EventStream, Job, Model, Profile, Provider, Relay, Request, Result, TokenCount, async_trait,
};
use tolmach_policy::{
    Lesson, Lessons, Secret, Terms,
    driver::{self, Driver, Work},
};

pub struct EdgeProvider(pub Arc<Setup>);

#[async_trait]
impl Provider for EdgeProvider {
    fn profile(&self, _: Option<&str>) -> Result<Arc<Profile>> {
        Ok(self.0.terms.profile.clone())
    }

    fn call(&self, job: Job, options: CallOptions) -> EventStream {
        driver::call(self.0.clone(), job, options)
    }

    fn relay(&self, relay: Relay, options: CallOptions) -> EventStream {
        driver::relay(self.0.clone(), relay, options)
    }

    async fn models(&self, options: CallOptions) -> Result<Vec<Model>> {
        single::models(self.0.clone(), options).await
    }

    async fn count_tokens(&self, request: Request, options: CallOptions) -> Result<TokenCount> {
        let setup = if self.0.needs_other_wire(&request) { self.0.other().await? } else { self.0.clone() };
        single::count_tokens(setup, request, options).await
    }
}

impl Driver for Setup {
    fn terms(&self) -> &Terms {
        &self.terms
    }

    fn lessons(&self) -> &Lessons {
        &self.lessons
    }

    fn exports_relay(&self) -> bool {
        self.built.relays
    }

    async fn current_key(&self) -> Result<Option<Secret>> {
        Ok(self.key.clone())
    }

    fn other_kind(&self) -> Option<&str> {
        self.other_wire.as_ref().map(|other| other.built.kind.as_str())
    }

    fn on_other_wire(
        self: Arc<Self>,
        options: CallOptions,
        start: impl FnOnce(Arc<Self>, CallOptions) -> EventStream + Send + 'static,
    ) -> EventStream {
        EventStream::from_future(
            async move { self.other().await.map_or_else(Into::into, |other| start(other, options)) },
        )
    }

    fn start(self: Arc<Self>, work: Work, on_trial: Vec<Lesson>, options: CallOptions) -> EventStream {
        streamed::start(self, work, on_trial, options)
    }
}
