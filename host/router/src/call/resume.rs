//! Takes up a split embeddings request where it stopped, so that no part is paid for twice.

use std::sync::Arc;

use tolmach_core::{CallOptions, Error, Event, Job, Usage};

use super::{
    attempt::OpenAttempt,
    operation::Operation,
    plan::Plan,
    retry::RetryLoop,
    upstream::{Pool, Upstream},
    work::{JobResponse, Work},
};
use crate::route::Route;

/// What is kept of a retry loop while its winner answers.
pub(super) struct Resume {
    route: Arc<Route>,
    work: Work,
    options: CallOptions,
}

impl Resume {
    pub fn of(retry: &mut RetryLoop<Work>) -> Option<Box<Self>> {
        let work = retry.operation.take().filter(Work::is_resumable)?;
        Some(Box::new(Self { route: retry.route.clone(), work, options: retry.options.clone() }))
    }

    /// A loop for the texts that have no vector yet, if the failure may be retried.
    ///
    /// It has one upstream, since another model's vectors don't compare with these. Its retries count afresh, which
    /// ends because each loop that is resumed has given at least one vector.
    pub fn after(self, failed: &OpenAttempt<JobResponse>, error: &Error) -> Option<Box<RetryLoop<Work>>> {
        let done = failed.response.meter.vectors;
        let mut upstream = Upstream::new(failed.candidate.clone(), Pool::Primary);
        upstream.start_attempt();
        upstream.fail_attempt(error.clone());
        if done == 0 || !upstream.has_attempts_left() {
            return None;
        }
        let job = match self.work {
            Work::Job(job, _) => job,
            Work::Relay(relay) => relay.translate(&failed.candidate.profile).ok()?.0,
        };
        let Job::Embedding(mut request) = job else { return None };
        if done >= request.inputs.len() {
            return None;
        }
        request.inputs.drain(..done);
        let plan = Plan { route: self.route, upstreams: vec![upstream], needs_stored: false };
        Some(Box::new(RetryLoop::new(plan, Work::Job(Job::Embedding(request), Vec::new()), self.options)))
    }
}

/// Makes a resumed attempt's events go on from those that the caller has had, whose usage was `earlier`.
pub(super) fn continue_answer(batch: &mut Vec<Event>, earlier: Usage) {
    batch.retain_mut(|event| {
        if let Event::Usage(usage) = event {
            **usage = usage.plus(earlier);
        }
        !matches!(event, Event::Started(_) | Event::Warning(_))
    });
}
