//! Providers for programs that are not async.

use std::{io, sync::Arc};

use tokio::runtime::{Builder, Runtime};

use crate::{Answer, CallOptions, Event, EventStream, Job, Model, Provider, Request, Result, TokenCount};

/// A provider whose methods block. It has a runtime of its own, so don't use it inside another.
pub struct Blocking {
    provider: Arc<dyn Provider>,
    runtime: Runtime,
}

impl Blocking {
    /// Makes a provider on a new runtime, and wraps it.
    pub fn new<P, E>(make: impl Future<Output = Result<P, E>>) -> Result<Self, E>
    where
        P: Provider + 'static,
        E: From<io::Error>,
    {
        // A thread of its own lets deadlines close connections while the caller is away.
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        Ok(Self { provider: Arc::new(runtime.block_on(make)?), runtime })
    }

    /// Starts a job. See [`Provider::call`].
    pub fn call(&self, job: Job, options: CallOptions) -> BlockingEvents<'_> {
        let _entered = self.runtime.enter();
        BlockingEvents { events: self.provider.call(job, options), runtime: &self.runtime }
    }

    /// Chats, or completes a text.
    pub fn generate(&self, request: Request) -> BlockingEvents<'_> {
        self.call(Job::Text(request), CallOptions::default())
    }

    /// The models on offer.
    pub fn models(&self) -> Result<Vec<Model>> {
        self.runtime.block_on(self.provider.models(CallOptions::default()))
    }

    /// The number of input tokens in a request.
    pub fn count_tokens(&self, request: Request) -> Result<TokenCount> {
        self.runtime.block_on(self.provider.count_tokens(request, CallOptions::default()))
    }
}

/// The events of one call, as an iterator. Dropping it cancels the call.
#[must_use = "dropping the iterator cancels the call"]
pub struct BlockingEvents<'a> {
    events: EventStream,
    runtime: &'a Runtime,
}

impl BlockingEvents<'_> {
    /// Waits for the whole answer.
    pub fn answer(self) -> Result<Answer> {
        self.runtime.block_on(self.events.answer())
    }
}

impl Iterator for BlockingEvents<'_> {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        self.runtime.block_on(self.events.next())
    }
}
