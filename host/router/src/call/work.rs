//! A job as the retry loop sends it, and the events of one attempt at it.

use std::task::{Context, Poll, ready};

use tolmach_core::{CallOptions, Delivery, Event, EventStream, ExtraOf, Job, JobKind, Relay, Result, Usage, Warning};

use super::{
    meter::Meter,
    operation::{Operation, Response, Update},
};
use crate::{Redactor, strategy::Candidate};

/// An attempt that sends more events than this with no content counts as answering, which bounds the memory held.
const MAX_HELD_EVENTS: usize = 256;

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "the loop that holds it is boxed")]
pub(crate) enum Work {
    /// A job, and what was lost in making it.
    Job(Job, Vec<Warning>),
    Relay(Relay),
}

impl Work {
    fn kind(&self) -> JobKind {
        match self {
            Self::Job(job, _) => job.kind(),
            Self::Relay(relay) => relay.request.endpoint().job,
        }
    }
}

impl Operation for Work {
    type Response = JobResponse;

    const IS_JOB: bool = true;

    fn send(self, to: &Candidate, options: CallOptions) -> JobResponse {
        let meter = Meter::new(self.kind(), self.rough_tokens());
        let provider = &to.member().provider;
        let (events, warnings) = match self {
            Self::Job(mut job, warnings) => {
                *job.model_mut() = to.asked.clone();
                (provider.call(job, options), warnings)
            }
            Self::Relay(relay) => (provider.relay(Relay { model: to.asked.clone(), ..relay }, options), Vec::new()),
        };
        JobResponse { events, held: warnings.into_iter().map(Event::Warning).collect(), meter }
    }

    fn rough_tokens(&self) -> u64 {
        match self {
            Self::Job(job, _) => job.rough_tokens(),
            Self::Relay(relay) => relay.request.rough_tokens(),
        }
    }

    fn is_resumable(&self) -> bool {
        self.kind() == JobKind::Embedding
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
    pub held: Vec<Event>,
    pub meter: Meter,
}

impl JobResponse {
    pub fn poll_batch(&mut self, context: &mut Context<'_>) -> Poll<Option<Vec<Event>>> {
        let batch = ready!(self.events.poll_batch(context));
        batch.iter().flatten().for_each(|event| self.meter.count(event));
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
            let is_progress =
                |event: &mut Event| matches!(event, Event::Progress(_) | Event::Extra { of: ExtraOf::Progress, .. });
            let progress: Vec<_> = batch.extract_if(.., is_progress).collect();
            self.held.append(&mut batch);
            if !progress.is_empty() {
                return Poll::Ready(Update::Progress(progress));
            }
        }
        Poll::Pending
    }

    fn usage(&self) -> Usage {
        self.meter.usage
    }

    fn estimate_usage(&mut self, delivery: Delivery) -> bool {
        self.meter.estimate(delivery)
    }

    fn estimate_uncounted(&mut self) -> bool {
        self.meter.estimate_uncounted()
    }
}
