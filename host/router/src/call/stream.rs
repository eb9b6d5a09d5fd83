//! A job's events. They are held back until the first content, and after that they pass through as they are.

use std::{
    mem,
    pin::Pin,
    task::{Context, Poll, ready},
};

use futures_util::{FutureExt, Stream, future::BoxFuture};
use tolmach_core::{Attempt, CallOptions, Event, EventStream, Job, Usage, Warning};

use super::{
    attempt::OpenAttempt,
    operation::{Operation, Response, Update},
    plan::Plan,
    retry::{RetryLoop, Winner},
    upstream::Pool,
};
use crate::{handoff::pair_tool_calls, strategy::Candidate};

/// An attempt that sends more events than this with no content counts as answering, which bounds the memory held.
const MAX_HELD_EVENTS: usize = 256;

/// Starts a job.
pub(crate) fn stream(plan: Plan, mut job: Job, options: CallOptions) -> EventStream {
    let warnings = match &mut job {
        Job::Text(request) => pair_tool_calls(&mut request.messages),
        _ => Vec::new(),
    };
    EventStream::from_batches(JobStream::retrying(Box::new(RetryLoop::new(plan, job, options)), warnings))
}

enum JobStream {
    /// The future gives the next batch and the next state.
    Retrying(BoxFuture<'static, (Vec<Event>, Self)>),
    /// The attempt that answers, and the reports of the others. The loop is gone, and with it the copy of the job.
    Answering(Box<OpenAttempt<JobResponse>>, Vec<Attempt>),
    Ended,
}

impl JobStream {
    fn retrying(mut retry: Box<RetryLoop<Job>>, mut warnings: Vec<Warning>) -> Self {
        Self::Retrying(Box::pin(async move {
            match retry.run().await {
                Update::Progress(batch) => (batch, Self::retrying(retry, warnings)),
                Update::Answered(Winner { output: mut batch, mut attempt, reports }) => {
                    warnings.extend(pool_warning(attempt.pool, &attempt.candidate));
                    let held = mem::take(&mut attempt.response.held);
                    batch.splice(..0, warnings.into_iter().map(Event::Warning).chain(held));
                    (batch, Self::Answering(attempt, reports))
                }
                Update::Failed(error) => {
                    let held = retry.failed_response.take().into_iter().flat_map(|response| response.held);
                    let mut batch: Vec<_> = warnings.into_iter().map(Event::Warning).collect();
                    batch.extend(held.filter(|event| matches!(event, Event::Usage(_) | Event::Warning(_))));
                    batch.push(Event::Error(error));
                    (batch, Self::Ended)
                }
            }
        }))
    }

    /// If the batch ends the answer, lists every attempt in its last event.
    fn end_if_last(&mut self, batch: &mut [Event]) {
        let Self::Answering(attempt, reports) = self else { return };
        match batch.last_mut() {
            Some(Event::Done(done)) => {
                attempt.end(None, mem::take(&mut done.attempts), reports);
                done.attempts = mem::take(reports);
            }
            Some(Event::Error(error)) => {
                let own_reports = mem::take(&mut error.attempts);
                attempt.end(Some(error), own_reports, reports);
                error.attempts = mem::take(reports);
            }
            _ => return,
        }
        *self = Self::Ended;
    }
}

impl Stream for JobStream {
    type Item = Vec<Event>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Vec<Event>>> {
        let mut batch = match &mut *self {
            Self::Retrying(step) => {
                let (batch, next) = ready!(step.poll_unpin(context));
                *self = next;
                Some(batch)
            }
            Self::Answering(attempt, _) => ready!(attempt.response.poll_batch(context)),
            Self::Ended => None,
        };
        self.end_if_last(batch.as_deref_mut().unwrap_or_default());
        Poll::Ready(batch)
    }
}

fn pool_warning(pool: Pool, candidate: &Candidate) -> Option<Warning> {
    match pool {
        Pool::Primary => None,
        Pool::LastResort => {
            Some(Warning::new("last-resort", format!("{} answers as the last resort", candidate.label())))
        }
        Pool::Escalation => {
            let message = format!("no local model can take the request, so {} got it, redacted", candidate.label());
            Some(Warning::new("escalated", message))
        }
    }
}

impl Operation for Job {
    type Response = JobResponse;

    fn send(mut self, to: &Candidate, options: CallOptions) -> JobResponse {
        *self.model_mut() = to.asked.clone();
        JobResponse { events: to.member().provider.call(self, options), held: Vec::new(), usage: Usage::default() }
    }

    fn as_job(&mut self) -> Option<&mut Job> {
        Some(self)
    }
}

pub(super) struct JobResponse {
    events: EventStream,
    /// What came before the first content. The caller sees it only if this attempt is the one that answers.
    held: Vec<Event>,
    usage: Usage,
}

impl JobResponse {
    fn poll_batch(&mut self, context: &mut Context<'_>) -> Poll<Option<Vec<Event>>> {
        let batch = ready!(self.events.poll_batch(context));
        for event in batch.iter().flatten() {
            if let Event::Usage(usage) = event {
                self.usage = usage.or(self.usage);
            }
        }
        Poll::Ready(batch)
    }
}

impl Response for JobResponse {
    /// The batch with the first content.
    type Output = Vec<Event>;

    fn poll_update(&mut self, context: &mut Context<'_>) -> Poll<Update<Vec<Event>>> {
        let answers = |event: &Event| event.is_content() || matches!(event, Event::Accepted { .. } | Event::Done(_));
        while let Poll::Ready(Some(mut batch)) = self.poll_batch(context) {
            if batch.iter().any(answers) {
                return Poll::Ready(Update::Answered(batch));
            }
            if let Some(Event::Error(error)) = batch.pop_if(|last| matches!(last, Event::Error(_))) {
                self.held.append(&mut batch);
                return Poll::Ready(Update::Failed(error));
            }
            if self.held.len() + batch.len() > MAX_HELD_EVENTS {
                return Poll::Ready(Update::Answered(batch));
            }
            let progress: Vec<_> = batch.extract_if(.., |event| matches!(event, Event::Progress(_))).collect();
            self.held.append(&mut batch);
            if !progress.is_empty() {
                return Poll::Ready(Update::Progress(progress));
            }
        }
        Poll::Pending
    }

    fn usage(&self) -> Usage {
        self.usage
    }
}
