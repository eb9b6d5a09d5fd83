//! One answer, from the adapter's batches to checked events.

use std::mem::{self, ManuallyDrop};

use tolmach_contract::{Budget, Issuer, MOST_EMPTY_IN_A_ROW, Phase, fit_history};
use tolmach_core::{Event, Request, Result, Usage};

use crate::{
    Provider,
    bindings::tolmach::{adapter::text, edge::control},
    contract::{Lifted, Lifter, violation},
    provider::{explained, pause},
};

/// The batches of one answer. None is empty, and the last ends with the one terminal event.
pub struct Events {
    /// Absent once the call has ended.
    provider: Option<Provider>,
    /// Its destructor is the adapter's code, which need not run: the instance ends with the call.
    answer: ManuallyDrop<text::Answer>,
    model: Option<String>,
    lifter: Lifter,
    phase: Phase,
    /// Whether the latest batch was a sign of life.
    alive: bool,
    usage: Usage,
    batch: Vec<Event>,
}

impl Events {
    pub(crate) fn start(provider: Provider, mut request: Request, budget: Budget) -> Self {
        let model = request.model.clone();
        let issuer = Issuer::new(&provider.terms, provider.key.clone(), model.as_deref());
        let batch = Vec::from_iter(fit_history(&mut request, &issuer).map(Event::Warning));
        let answer = ManuallyDrop::new(text::generate(&provider.config, &request.into()));
        // A verdict stands, so the first batch meets it again.
        pause().ok();
        Self {
            provider: Some(provider),
            answer,
            model,
            lifter: Lifter::new(budget.output_bytes),
            phase: Phase::FirstToken,
            alive: false,
            usage: Usage::default(),
            batch,
        }
    }

    fn fill_batch(&mut self, provider: &Provider) -> Result<()> {
        let issuer = Issuer::new(&provider.terms, provider.key.clone(), self.model.as_deref());
        for _ in 0..=MOST_EMPTY_IN_A_ROW {
            control::resume(mem::take(&mut self.alive).then_some(self.phase as u8));
            let events = self.answer.next();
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
