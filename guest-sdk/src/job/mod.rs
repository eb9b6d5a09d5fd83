//! What an adapter plans, for the SDK to carry out.

mod batches;
mod exchange;
mod ranking;
#[cfg(test)]
mod tests;

pub use batches::{BatchLimit, Vectors};
pub use exchange::Decoder;

use crate::{Events, Result, http::Io};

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
