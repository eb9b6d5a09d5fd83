//! Providers for tests.

use std::sync::Arc;

use crate::{BlockKind, CallOptions, Event, EventStream, FinishReason, Job, Profile, Provider, Result, Started};

/// A closure as a provider. It may return an [`EventStream`], a list of events or an error.
///
/// ```
/// # use tolmach_core::{FnProvider, text_events};
/// let provider = FnProvider::new("fake", |_job, _options| text_events("fake", "Hello!"));
/// ```
pub struct FnProvider<F> {
    profile: Arc<Profile>,
    answer: F,
}

impl<F, S> FnProvider<F>
where
    F: Fn(Job, CallOptions) -> S,
{
    /// A provider that takes every job.
    pub fn new(name: impl Into<String>, answer: F) -> Self {
        Self::with_profile(Profile::named(name), answer)
    }

    /// A provider that refuses what its profile rules out.
    pub fn with_profile(profile: Profile, answer: F) -> Self {
        Self { profile: Arc::new(profile), answer }
    }
}

impl<F, S> Provider for FnProvider<F>
where
    F: Fn(Job, CallOptions) -> S + Send + Sync,
    S: Into<EventStream>,
{
    fn profile(&self, _model: Option<&str>) -> Result<Arc<Profile>> {
        Ok(self.profile.clone())
    }

    fn call(&self, job: Job, options: CallOptions) -> EventStream {
        match self.profile.admit(job.kind(), &job.needs(), job.model()) {
            Ok(()) => (self.answer)(job, options).into(),
            Err(error) => error.into(),
        }
    }
}

/// The events of a whole answer that is one text.
pub fn text_events(provider: impl Into<String>, text: impl Into<String>) -> Vec<Event> {
    vec![
        Event::Started(Box::new(Started { provider: provider.into(), ..Started::default() })),
        Event::BlockStart { index: 0, kind: BlockKind::Text },
        Event::Text { index: 0, text: text.into() },
        Event::block_end(0),
        Event::done(FinishReason::Stop),
    ]
}
