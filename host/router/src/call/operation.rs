//! What the retry loop needs to know of a request and its response.

use std::task::{Context, Poll};

use tolmach_core::{CallOptions, Error, Event, Result, Usage};

use crate::{Redactor, strategy::Candidate};

/// What a call asks of a provider. Each attempt sends a copy.
pub(super) trait Operation: Clone {
    type Response: Response;

    /// Only jobs are limited, raced and redacted.
    const IS_JOB: bool = false;

    fn send(self, to: &Candidate, options: CallOptions) -> Self::Response;

    /// What it is charged at a limiter until its usage is known.
    fn rough_tokens(&self) -> u64 {
        0
    }

    /// Makes it fit to leave for an escalation's provider.
    fn redact(&mut self, _redactor: &dyn Redactor, _to: &Candidate) -> Result<()> {
        Ok(())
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
