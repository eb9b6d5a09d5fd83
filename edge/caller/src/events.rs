//! One answer, from the adapter's batches to checked events.

use std::{
    mem::{self, ManuallyDrop},
    time::Duration,
};

use tolmach_core::{Error, ErrorCode, Event, Job, JobKind, Request, Result};
use tolmach_policy::{BatchOutcome, Budget, CallPhase, EventChecker, Issuer, Lifter, lower, wit::text};

use crate::{
    bindings::tolmach::edge::control,
    provider::{Provider, begin, explained, pause},
};

/// The batches of one answer. None is empty, and the last ends with the one terminal event.
pub struct Events {
    /// Absent once the call has ended.
    provider: Option<Provider>,
    /// Until the job starts.
    request: Request,
    budget: Budget,
    /// Its destructor is the adapter's code, which need not run: the instance ends with the call.
    answer: Option<ManuallyDrop<text::Answer>>,
    model: Option<String>,
    lifter: Lifter,
    checker: EventChecker,
    /// The phase whose deadline starts when the adapter next runs.
    next_phase: Option<CallPhase>,
}

impl Events {
    /// Admits a job, which starts when its first events are asked for. Only text is done at the edge.
    pub fn new(provider: Provider, mut job: Job) -> Result<Self> {
        let budget = provider.terms.admit(job.kind(), &mut job)?;
        let checker = EventChecker::new(&job);
        let Job::Text(request) = job else { return Err(Error::new(ErrorCode::Unsupported, "it only does text")) };
        Ok(Self {
            provider: Some(provider),
            model: request.model.clone(),
            request,
            budget,
            answer: None,
            lifter: Lifter::new(budget.output_bytes),
            checker,
            next_phase: None,
        })
    }

    /// How long the call may take.
    pub fn total_time(&self) -> Duration {
        self.provider.as_ref().map_or(Duration::ZERO, |provider| provider.total)
    }

    /// Checks the adapter's next batch, and returns the terminal event if that is in it.
    fn check_next(&mut self, provider: &Provider) -> Result<Option<Event>> {
        let issuer = Issuer::new(&provider.terms, provider.key.clone(), self.model.as_deref());
        let answer = match &mut self.answer {
            Some(answer) => answer,
            None => {
                self.checker.fit_history(&mut self.request, &issuer);
                self.checker.fit(&mut self.request, &provider.terms, &[])?;
                let request = lower::text(mem::take(&mut self.request))?;
                begin(JobKind::Text, self.budget);
                let answer = ManuallyDrop::new(text::generate(&provider.config, &request));
                pause()?;
                self.answer.insert(answer)
            }
        };
        control::resume(self.next_phase.take().map(|phase| phase as u8));
        let events = answer.next();
        pause()?;
        let lifted = events.into_iter().map(|event| self.lifter.event(event));
        match self.checker.check(lifted, &issuer)? {
            BatchOutcome::Idle => {}
            BatchOutcome::Advanced(phase) => self.next_phase = Some(phase),
            BatchOutcome::Done(done) => return Ok(Some(Event::Done(done))),
            BatchOutcome::Failed(error) => return Err(explained(error)),
        }
        Ok(None)
    }
}

impl Iterator for Events {
    type Item = Vec<Event>;

    fn next(&mut self) -> Option<Vec<Event>> {
        let provider = self.provider.take()?;
        loop {
            let terminal = self.check_next(&provider).unwrap_or_else(|error| Some(Event::Error(error)));
            let mut batch = self.checker.take_events();
            if let Some(terminal) = terminal {
                batch.push(terminal);
                return Some(batch);
            }
            if !batch.is_empty() {
                self.provider = Some(provider);
                return Some(batch);
            }
        }
    }
}
