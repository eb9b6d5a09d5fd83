//! An adapter as a provider, given a [`Driver`] that can run it once. The sandbox is one, and the edge has another.
//!
//! - `relay` chooses between relaying and translating.
//! - `job` repeats a job whose signatures were refused, and `mending` one whose tuning values were.
//! - `work` makes the request of one run, and `failure` says what its error means to a router.

mod failure;
mod job;
mod mending;
mod relay;
mod work;

use std::sync::Arc;

use tolmach_core::{Attempt, CallOptions, Error, EventStream, Request, Result, Usage};

pub use self::{
    failure::{Repeat, scope},
    job::call,
    relay::relay,
    work::{Lowered, Preparation, Prepared, RELAYED, Work},
};
use crate::{Lesson, Lessons, Secret, Terms};

/// Runs one provider's adapter.
pub trait Driver: Send + Sync + 'static {
    /// The terms on which the provider takes requests.
    fn terms(&self) -> &Terms;

    /// What its vendor has refused so far.
    fn lessons(&self) -> &Lessons;

    /// Whether the adapter exports `relay`.
    fn exports_relay(&self) -> bool;

    /// The key that a run would get now.
    fn current_key(&self) -> impl Future<Output = Result<Option<Secret>>> + Send;

    /// The kind of the adapter of the provider's other wire, if it has one.
    fn other_kind(&self) -> Option<&str>;

    /// Starts a call with the driver of that wire.
    fn on_other_wire(
        self: Arc<Self>,
        options: CallOptions,
        start: impl FnOnce(Arc<Self>, CallOptions) -> EventStream + Send + 'static,
    ) -> EventStream;

    /// Runs the adapter once. `on_trial` are lessons that the provider doesn't keep yet.
    fn start(self: Arc<Self>, work: Work, on_trial: Vec<Lesson>, options: CallOptions) -> EventStream;

    /// Whether a request's model takes it only on the other wire.
    fn needs_other_wire(&self, request: &Request) -> bool {
        self.other_kind().is_some_and(|kind| self.terms().needs_wire(kind, request))
    }
}

impl Terms {
    /// The report of one run, but for its times and what the sandbox saw.
    pub fn attempt(&self, model: Option<&str>, usage: Usage, error: Option<&Error>) -> Attempt {
        Attempt {
            provider: self.profile.name.clone(),
            model: model.map(Into::into),
            code: error.map(|error| error.code),
            message: error.map(|error| error.message.clone()),
            usage,
            cost_usd: usage.cost_usd.or_else(|| self.profile.facts(model)?.prices?.cost(&usage)),
            ..Attempt::default()
        }
    }
}
