//! What an adapter plans, for the SDK to carry out.

mod batches;
mod exchange;
#[cfg(test)]
mod tests;

pub use batches::{BatchLimit, Vectors};
pub use exchange::Decoder;

use crate::{
    EmbeddingRequest, Events, Result,
    http::{Io, Request},
};

/// The work of one streamed call.
#[must_use]
pub struct Job(Box<dyn Task>);

/// A job that does its own I/O, such as one that submits and polls. A closure will do.
pub trait Task: 'static {
    /// Does a little more. It is called until it fails or [`Events::done`] has been called.
    ///
    /// Events reach the host only when a step returns, so return after writing any, and sleep at a step's start.
    fn step(&mut self, io: &mut Io, out: &mut Events) -> Result<()>;
}

impl<F: FnMut(&mut Io, &mut Events) -> Result<()> + 'static> Task for F {
    fn step(&mut self, io: &mut Io, out: &mut Events) -> Result<()> {
        self(io, out)
    }
}

impl Job {
    /// Sends one request, and passes its response to a decoder as it arrives.
    pub fn exchange(request: Request, decoder: impl Decoder) -> Self {
        Self::task(exchange::Exchange::new(request, decoder))
    }

    /// Sends one request, and passes the whole of its response to `decode`, after which the job is done.
    pub fn whole(request: Request, decode: impl Fn(&str, &mut Events) -> Result<()> + 'static) -> Self {
        Self::exchange(request, exchange::Whole(decode))
    }

    /// Sends one request whose response is audio, and streams that as a media block. It has the response's media
    /// type, or else `media_type`. JSON or a page in its place is an error.
    pub fn audio(request: Request, media_type: &str) -> Self {
        Self::exchange(request, exchange::Audio(media_type.into()))
    }

    /// Embeds the inputs in as many requests as `limit` makes necessary, in order, and adds up their usage.
    ///
    /// `build` gets the request with one batch as its inputs, and `decode` gets the body of the response.
    pub fn batches(
        request: EmbeddingRequest,
        limit: BatchLimit,
        build: impl Fn(&EmbeddingRequest) -> Result<Request> + 'static,
        decode: impl Fn(&str) -> Result<Vectors> + 'static,
    ) -> Self {
        Self::task(batches::task(request, limit, build, decode))
    }

    /// Runs a task.
    pub fn task(task: impl Task) -> Self {
        Self(Box::new(task))
    }

    /// A job whose events have all been written while it was planned. It only calls [`Events::done`].
    pub fn finished() -> Self {
        Self::task(|_: &mut Io, out: &mut Events| out.done())
    }

    /// Takes the next step, for a task that runs one job after another.
    pub fn step(&mut self, io: &mut Io, out: &mut Events) -> Result<()> {
        self.0.step(io, out)
    }
}
