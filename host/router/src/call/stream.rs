//! A job's events. They are held back until the first content, and after that they pass through as they are.

use std::{
    mem,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use futures_util::{FutureExt, Stream, future::BoxFuture};
use tolmach_core::{Attempt, CallOptions, Event, EventStream, Job, Profile, Relay, Result, Usage, Warning};

use super::{
    attempt::OpenAttempt,
    operation::{Operation, Response, Update},
    plan::Plan,
    retry::{RetryLoop, Winner},
    upstream::Pool,
};
use crate::{Redactor, sessions::Moves, strategy::Candidate};

/// An attempt that sends more events than this with no content counts as answering, which bounds the memory held.
const MAX_HELD_EVENTS: usize = 256;

/// The most ids of one answer that are remembered.
const MAX_STORED_IDS: usize = 64;

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "the loop that holds it is boxed")]
pub(crate) enum Work {
    /// A job, and what was lost in making it.
    Job(Job, Vec<Warning>),
    Relay(Relay),
}

/// Starts a job.
pub(crate) fn stream(plan: Plan, work: Work, options: CallOptions) -> EventStream {
    let holders = (matches!(work, Work::Relay(_)) && plan.has_choice()).then(|| plan.route.holders.clone());
    EventStream::from_batches(JobStream::retrying(Box::new(RetryLoop::new(plan, work, options)), holders))
}

enum JobStream {
    /// The future gives the next batch and the next state.
    Retrying(BoxFuture<'static, (Vec<Event>, Self)>),
    /// The attempt that answers, and the reports of the others. The loop is gone, and with it the copy of the job.
    Answering {
        attempt: Box<OpenAttempt<JobResponse>>,
        reports: Vec<Attempt>,
        holders: Option<Arc<Moves>>,
    },
    Ended,
}

impl JobStream {
    fn retrying(mut retry: Box<RetryLoop<Work>>, holders: Option<Arc<Moves>>) -> Self {
        Self::Retrying(Box::pin(async move {
            match retry.run().await {
                Update::Progress(batch) => (batch, Self::retrying(retry, holders)),
                Update::Answered(Winner { output: mut batch, mut attempt, reports }) => {
                    let warning = pool_warning(attempt.pool, &attempt.candidate).map(Event::Warning);
                    let held = mem::take(&mut attempt.response.held);
                    batch.splice(..0, warning.into_iter().chain(held));
                    (batch, Self::Answering { attempt, reports, holders })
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

    /// If the batch ends the answer, lists every attempt in its last event.
    fn end_if_last(&mut self, batch: &mut [Event]) {
        let Self::Answering { attempt, reports, holders } = self else { return };
        match batch.last_mut() {
            Some(Event::Done(done)) => {
                if let Some(holders) = holders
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
            Self::Answering { attempt, .. } => ready!(attempt.response.poll_batch(context)),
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

impl Operation for Work {
    type Response = JobResponse;

    const IS_JOB: bool = true;

    fn send(self, to: &Candidate, options: CallOptions) -> JobResponse {
        let provider = &to.member().provider;
        let (events, warnings) = match self {
            Self::Job(mut job, warnings) => {
                *job.model_mut() = to.asked.clone();
                (provider.call(job, options), warnings)
            }
            Self::Relay(relay) => (provider.relay(Relay { model: to.asked.clone(), ..relay }, options), Vec::new()),
        };
        JobResponse { events, held: warnings.into_iter().map(Event::Warning).collect(), usage: Usage::default() }
    }

    fn rough_tokens(&self) -> u64 {
        match self {
            Self::Job(job, _) => job.rough_tokens(),
            // The body's size would count a picture's base64 as text.
            Self::Relay(relay) => match relay.translate(&Arc::new(Profile::default())) {
                Ok((job, _)) => job.rough_tokens(),
                Err(_) => relay.request.size().div_ceil(4),
            },
        }
    }

    /// Only what has been read can be redacted, so an escalation is never relayed.
    fn redact(&mut self, redactor: &dyn Redactor, to: &Candidate) -> Result<()> {
        match self {
            Self::Job(job, _) => redactor.redact(job),
            Self::Relay(relay) => {
                let (job, warnings) = relay.translate(&to.profile)?;
                *self = Self::Job(job, warnings);
                self.redact(redactor, to)
            }
        }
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
