//! One answer, from the adapter's batches to checked events.

use std::{
    mem::{self, ManuallyDrop},
    time::Duration,
};

use tolmach_core::{Event, JobKind, Request, Result, Usage};
use tolmach_policy::{Budget, CallPhase, Issuer, MAX_EMPTY_IN_A_ROW, fit_history};

use crate::{
    Provider,
    bindings::tolmach::{adapter::text, edge::control},
    contract::{Lifted, Lifter, violation},
    provider::{begin, explained, pause},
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
    phase: CallPhase,
    /// Whether the latest batch was a sign of life.
    alive: bool,
    usage: Usage,
    batch: Vec<Event>,
}

impl Events {
    pub(crate) fn new(provider: Provider, request: Request, budget: Budget) -> Self {
        Self {
            provider: Some(provider),
            model: request.model.clone(),
            request,
            budget,
            answer: None,
            lifter: Lifter::new(budget.output_bytes),
            phase: CallPhase::FirstToken,
            alive: false,
            usage: Usage::default(),
            batch: Vec::new(),
        }
    }

    /// How long the call may take.
    pub fn total_time(&self) -> Duration {
        self.provider.as_ref().map_or(Duration::ZERO, |provider| provider.total)
    }

    fn fill_batch(&mut self, provider: &Provider) -> Result<()> {
        let issuer = Issuer::new(&provider.terms, provider.key.clone(), self.model.as_deref());
        let answer = self.answer.get_or_insert_with(|| {
            let mut request = mem::take(&mut self.request);
            self.batch.extend(fit_history(&mut request, &issuer).map(Event::Warning));
            begin(JobKind::Text, self.budget);
            let answer = ManuallyDrop::new(text::generate(&provider.config, &request.into()));
            // A verdict stands, so the first batch meets it again.
            pause().ok();
            answer
        });
        for _ in 0..=MAX_EMPTY_IN_A_ROW {
            control::resume(mem::take(&mut self.alive).then_some(self.phase as u8));
            let events = answer.next();
            pause()?;
            let mut terminal = None;
            for event in events {
                let (Lifted::Event(mut event) | Lifted::Accepted(mut event, _)) = self.lifter.event(event)?;
                issuer.complete(&mut event, &mut self.usage);
                if let Some(phase) = self.phase.after(&event) {
                    (self.phase, self.alive) = (phase, true);
                }
                match event {
                    Event::Error(error) => terminal = Some(Event::Error(explained(error))),
                    Event::Done(_) => terminal = Some(event),
                    _ => self.batch.push(event),
                }
            }
            self.batch.extend(terminal);
            if !self.batch.is_empty() {
                return Ok(());
            }
        }
        Err(violation("it keeps giving no events"))
    }
}

impl Iterator for Events {
    type Item = Vec<Event>;

    fn next(&mut self) -> Option<Vec<Event>> {
        let provider = self.provider.take()?;
        if let Err(error) = self.fill_batch(&provider) {
            self.batch.push(Event::Error(error));
        }
        if !self.batch.last().is_some_and(Event::is_terminal) {
            self.provider = Some(provider);
        }
        Some(mem::take(&mut self.batch))
    }
}
