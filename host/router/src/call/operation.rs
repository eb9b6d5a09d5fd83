//! What the retry loop needs to know of a request and its response.

use std::task::{Context, Poll};

use tolmach_core::{CallOptions, Error, Event, Job, Usage};

use crate::strategy::Candidate;

/// What a call asks of a provider. Each attempt sends a copy.
pub(super) trait Operation: Clone {
    type Response: Response;

    fn send(self, to: &Candidate, options: CallOptions) -> Self::Response;

    /// The job, if it is one. Only jobs are limited, raced and redacted.
    fn as_job(&mut self) -> Option<&mut Job> {
        None
    }
}

/// What one attempt waits for.
pub(super) trait Response {
    /// What ends the retries: a job's first content, or a query's value.
    type Output;

    fn poll_update(&mut self, context: &mut Context<'_>) -> Poll<Update<Self::Output>>;

    /// What the attempt has consumed so far.
    fn usage(&self) -> Usage {
        Usage::default()
    }
}

/// The news of an attempt, or of a whole call.
pub(super) enum Update<T> {
    /// Signs of life to pass on to the caller.
    Progress(Vec<Event>),
    Answered(T),
    Failed(Error),
}
