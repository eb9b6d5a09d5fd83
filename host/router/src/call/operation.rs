//! What the retry loop needs to know of a request and its response.

use std::task::{Context, Poll};

use tolmach_core::{CallOptions, Delivery, Error, Event, Result, Usage};

use crate::{Redactor, strategy::Candidate};

/// What a call asks of a provider. Each attempt sends a copy.
pub(super) trait Operation: Clone + Send + 'static {
    type Response: Response;

    /// Only jobs are limited, raced and redacted.
    const IS_JOB: bool = false;

    fn send(self, to: &Candidate, options: CallOptions) -> Self::Response;

    /// What it is charged at a limiter until its usage is known.
    fn rough_tokens(&self) -> u64 {
        0
    }

    /// Whether an attempt that has answered may be taken up again, so that the operation is still needed then.
    fn is_resumable(&self) -> bool {
        false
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

    /// Puts an estimate in place of the usage if the vendor may have done more than it has counted, and says so.
    fn estimate_usage(&mut self, _delivery: Delivery) -> bool {
        false
    }

    /// The same for an attempt that has succeeded.
    fn estimate_uncounted(&mut self) -> bool {
        false
    }
}

/// The news of an attempt, or of a whole call.
pub(super) enum Update<T> {
    /// Signs of life to pass on to the caller.
    Progress(Vec<Event>),
    Answered(T),
    Failed(Error),
}
