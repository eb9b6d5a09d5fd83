//! The one API to every model. A sandboxed adapter, a router and a closure are all providers, so they nest.

mod abandoned;
#[cfg(not(target_arch = "wasm32"))]
mod blocking;
mod capture;
mod closure;
mod destination;
mod large;
mod memory;
mod options;
mod registry;
mod stream;
pub mod time;

use std::sync::Arc;

pub use abandoned::Abandoned;
pub use async_trait::async_trait;
#[cfg(not(target_arch = "wasm32"))]
pub use blocking::{Blocking, BlockingEvents};
pub use capture::{Capture, Exchange};
pub use closure::{FnProvider, text_events};
pub use destination::Destination;
pub use large::{LARGE_INPUT_BYTES, off_thread_if_large};
pub use memory::{MemoryBudget, MemoryShare, Reservation};
pub use options::CallOptions;
pub use registry::{Registration, Registry};
pub use stream::EventStream;
pub use tokio_util::sync::CancellationToken;

use crate::{
    EmbeddingRequest, Error, ErrorCode, Event, ImageRequest, Job, JobKind, Model, Profile, Relay, Request,
    RerankRequest, Result, SpeechRequest, TokenCount, TranscriptionRequest,
};

/// Something that talks to a model. It never runs a tool or keeps a conversation.
///
/// Calls must be made inside a Tokio runtime; [`Blocking`](crate::Blocking) brings its own. In WebAssembly, any
/// executor will do that keeps the [timers](crate::time).
#[async_trait]
pub trait Provider: Send + Sync {
    /// What the provider is and can do. One that chooses among others gives the profile of its first choice for
    /// that model, with the model that it would ask for as the default.
    fn profile(&self, model: Option<&str>) -> Result<Arc<Profile>>;

    /// Every provider and model that a call for this model may reach. A server holds its keys' lists and budgets to
    /// these, so a provider that chooses among others must give them all.
    fn destinations(&self, model: Option<&str>, job: JobKind) -> Result<Vec<Destination>> {
        let profile = self.profile(model)?;
        let job = if job == JobKind::Tokens { JobKind::Text } else { job };
        let model = model.or(profile.default_model_for(job));
        Ok(vec![Destination {
            provider: profile.name.clone(),
            model: model.map(Into::into),
            facts: model.and_then(|model| profile.facts(Some(model))),
        }])
    }

    /// Starts a job. Every failure is the stream's last event, and dropping the stream cancels the job.
    fn call(&self, job: Job, options: CallOptions) -> EventStream;

    /// Starts a request that is still in its client's dialect. By default it is translated and given to
    /// [`call`](Self::call), so a provider that inspects jobs sees every one. An answer on the client's own wire
    /// announces itself with [`Event::Relayed`].
    fn relay(&self, relay: Relay, options: CallOptions) -> EventStream {
        match self.profile(relay.model.as_deref()) {
            Ok(profile) => relay.call_translated(&profile, |job| self.call(job, options)),
            Err(error) => error.into(),
        }
    }

    /// The models on offer.
    async fn models(&self, _options: CallOptions) -> Result<Vec<Model>> {
        Err(Error::new(ErrorCode::Unsupported, "this provider does not list its models"))
    }

    /// The number of input tokens in a request.
    async fn count_tokens(&self, _request: Request, _options: CallOptions) -> Result<TokenCount> {
        Err(Error::new(ErrorCode::Unsupported, "this provider does not count tokens"))
    }

    /// Chats, or completes a text.
    fn generate(&self, request: Request) -> EventStream {
        self.call(Job::Text(request), CallOptions::default())
    }

    /// Turns text into speech.
    fn speak(&self, request: SpeechRequest) -> EventStream {
        self.call(Job::Speech(request), CallOptions::default())
    }

    /// Turns speech into text.
    fn transcribe(&self, request: TranscriptionRequest) -> EventStream {
        self.call(Job::Transcription(request), CallOptions::default())
    }

    /// Draws pictures.
    fn image(&self, request: ImageRequest) -> EventStream {
        self.call(Job::Image(request), CallOptions::default())
    }

    /// Turns texts into vectors.
    fn embed(&self, request: EmbeddingRequest) -> EventStream {
        self.call(Job::Embedding(request), CallOptions::default())
    }

    /// Orders documents by how well each answers a query.
    fn rerank(&self, request: RerankRequest) -> EventStream {
        self.call(Job::Rerank(request), CallOptions::default())
    }
}

impl Relay {
    /// [Translates](Self::translate) the request and starts the job. The warnings come first among its events.
    pub fn call_translated(&self, profile: &Arc<Profile>, call: impl FnOnce(Job) -> EventStream) -> EventStream {
        // As a job it would be answered, and not counted.
        if self.request.endpoint().job == JobKind::Tokens {
            return Error::new(ErrorCode::Unsupported, "this provider does not relay counts").into();
        }
        match self.translate(profile) {
            Ok((job, warnings)) => call(job).preceded_by(warnings.into_iter().map(Event::Warning).collect()),
            Err(error) => error.into(),
        }
    }
}
