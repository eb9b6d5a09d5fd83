//! A job's events. They are held back until the first content, and after that they pass through as they are.

use std::{
    mem,
    pin::Pin,
    slice,
    sync::Arc,
    task::{Context, Poll, ready},
};

use futures_util::{FutureExt, Stream, future::BoxFuture};
use tolmach_core::{Abandoned, Attempt, CallOptions, Event, EventStream, Usage, Warning};

use super::{
    attempt::OpenAttempt,
    operation::Update,
    plan::Plan,
    resume::{Resume, continue_answer},
    retry::{RetryLoop, Winner, account_dropped},
    upstream::Pool,
    work::{JobResponse, Work},
};
use crate::{sessions::Sessions, strategy::Candidate};

/// The most ids of one answer that are remembered.
const MAX_STORED_IDS: usize = 64;

/// Starts a job.
pub(crate) fn stream(plan: Plan, work: Work, options: CallOptions) -> EventStream {
    let holders = (matches!(work, Work::Relay(_)) && plan.has_choice()).then(|| plan.route.holders.clone());
    let state = State::retrying(Box::new(RetryLoop::new(plan, work, options)));
    EventStream::from_batches(JobStream { state, holders, resumed_after: None })
}

struct JobStream {
    state: State,
    holders: Option<Arc<Sessions>>,
    /// The usage of the answer's earlier parts, if it has been resumed.
    resumed_after: Option<Usage>,
}

enum State {
    /// The future gives the next batch and the next state.
    Retrying(BoxFuture<'static, (Vec<Event>, Self)>),
    /// The loop is gone, and with it the copy of the job, unless that can be resumed.
    Answering(Answering),
    Ended,
}

struct Answering {
    /// Absent once it has ended.
    attempt: Option<Box<OpenAttempt<JobResponse>>>,
    /// Those of the other attempts.
    reports: Vec<Attempt>,
    abandoned: Option<Abandoned>,
    resume: Option<Box<Resume>>,
}

impl State {
    fn retrying(mut retry: Box<RetryLoop<Work>>) -> Self {
        Self::Retrying(Box::pin(async move {
            match retry.run().await {
                Update::Progress(batch) => (batch, Self::retrying(retry)),
                Update::Answered(Winner { output: mut batch, mut attempt, reports }) => {
                    let warning = pool_warning(attempt.pool, &attempt.candidate).map(Event::Warning);
                    let held = mem::take(&mut attempt.response.held);
                    batch.splice(..0, warning.into_iter().chain(held));
                    let abandoned = retry.options.abandoned.clone();
                    let resume = Resume::of(&mut retry);
                    (batch, Self::Answering(Answering { attempt: Some(attempt), reports, abandoned, resume }))
                }
                Update::Failed(error) => {
                    let mut batch = retry.failed_response.take().map(|response| response.held).unwrap_or_default();
                    batch.retain(|event| matches!(event, Event::Usage(_) | Event::Warning(_) | Event::Relayed(_)));
                    batch.push(Event::Error(error));
                    (batch, Self::Ended)
                }
            }
        }))
    }
}

impl JobStream {
    /// If the batch ends the attempt, resumes the job or lists every attempt in the last event.
    fn end_if_last(&mut self, batch: &mut Vec<Event>) {
        let State::Answering(Answering { attempt, reports, resume, .. }) = &mut self.state else { return };
        let Some(mut attempt) = attempt.take_if(|_| batch.last().is_some_and(Event::is_terminal)) else { return };
        match batch.last_mut() {
            Some(Event::Done(done)) => {
                if let Some(holders) = &self.holders
                    && let Some(ids) = done.finish.extra.get("tolmach/stored")
                {
                    for id in ids.parse::<Vec<&str>>().into_iter().flatten().take(MAX_STORED_IDS) {
                        holders.prepare(id, &attempt.candidate.target).apply();
                    }
                }
                attempt.end(None, mem::take(&mut done.attempts), reports);
                done.attempts = mem::take(reports);
            }
            Some(Event::Error(error)) => {
                let own_reports = mem::take(&mut error.attempts);
                let used = attempt.response.meter.usage;
                attempt.end(Some(error), own_reports, reports);
                if let Some(mut retry) = resume.take().and_then(|resume| resume.after(&attempt, error)) {
                    retry.reports = mem::take(reports);
                    batch.pop();
                    self.resumed_after = Some(used.plus(self.resumed_after.unwrap_or_default()));
                    self.state = State::retrying(retry);
                    return;
                }
                error.attempts = mem::take(reports);
            }
            _ => {}
        }
        self.state = State::Ended;
    }
}

impl Stream for JobStream {
    type Item = Vec<Event>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Vec<Event>>> {
        let batch = match &mut self.state {
            State::Retrying(step) => {
                let (batch, next) = ready!(step.poll_unpin(context));
                self.state = next;
                Some(batch)
            }
            State::Answering(Answering { attempt: Some(attempt), .. }) => ready!(attempt.response.poll_batch(context)),
            State::Answering(_) | State::Ended => None,
        };
        let Some(mut batch) = batch else { return Poll::Ready(None) };
        if let Some(earlier) = self.resumed_after {
            continue_answer(&mut batch, earlier);
        }
        self.end_if_last(&mut batch);
        Poll::Ready(Some(batch))
    }
}

impl Drop for Answering {
    fn drop(&mut self) {
        if let Some(attempt) = &mut self.attempt {
            account_dropped(slice::from_mut(&mut **attempt), mem::take(&mut self.reports), self.abandoned.as_ref());
        }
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
