//! The jobs whose answer is a stream of events. The adapter runs only while its reader wants more.

use std::sync::Arc;

use futures_util::stream;
use tolmach_catalog::{end_of_life_warning, today};
use tolmach_core::{CallOptions, Done, Event, EventStream, Result};
use tolmach_edge_protocol::{Order, Reply, Request};
use tolmach_policy::{
    BatchOutcome, CallPhase, EventChecker, Issuer, Lesson, Lifted, Lifter,
    driver::{Preparation, RELAYED, Repeat, Work},
};

use super::{
    Setup,
    session::{Session, Stop, out_of_turn, relayed_head},
};

pub fn start(setup: Arc<Setup>, mut work: Work, on_trial: Vec<Lesson>, options: CallOptions) -> EventStream {
    let budget = match work.admit(&setup.terms) {
        Ok(budget) => budget,
        Err(error) => return error.into(),
    };
    let run = Box::new(Run {
        session: Session::new(setup, work.kind(), work.model().map(Into::into), budget, options),
        checker: work.checker(),
        lifter: Lifter::new(budget.output_bytes),
        unstarted: Some((work, on_trial)),
        next_phase: None,
    });
    // An `EventStream` asks for nothing after the terminal event.
    EventStream::from_batches(stream::unfold(run, |mut run| async move { Some((run.next_batch().await, run)) }))
}

struct Run {
    session: Session,
    checker: EventChecker,
    lifter: Lifter,
    unstarted: Option<(Work, Vec<Lesson>)>,
    /// The phase whose deadline starts when the adapter next runs.
    next_phase: Option<CallPhase>,
}

impl Run {
    /// It may be empty.
    async fn next_batch(&mut self) -> Vec<Event> {
        let outcome = self.advance().await;
        let mut batch = self.checker.take_events();
        match outcome {
            Ok(None) => {}
            Ok(Some(mut done)) => {
                done.attempts.push(self.session.succeed(self.checker.usage()));
                batch.push(Event::Done(done));
            }
            Err(stop) => {
                let (error, head) = self.session.fail(stop, self.checker.usage()).await;
                // A client reads the rate limits of a refusal too.
                batch.extend(head.filter(|head| !head.headers.is_empty()).map(Event::Relayed));
                batch.push(Event::Error(error));
            }
        }
        batch
    }

    /// Checks the adapter's next batch, and gives the end of the answer if that is in it.
    async fn advance(&mut self) -> Result<Option<Box<Done>>, Stop> {
        let reply = match self.unstarted.take() {
            Some((work, on_trial)) => {
                let request = self.prepare(work, on_trial)?;
                self.session.start(request).await?
            }
            None => self.session.ask(Order::Next(self.next_phase.take().map(|phase| phase as u8))).await?,
        };
        let Reply::Events(events, head) = reply else { return Err(out_of_turn().into()) };
        let mut head = relayed_head(head);
        let lifted = events.into_iter().map(|event| {
            let Lifted { mut event, extra } = self.lifter.event(event)?;
            if matches!(&event, Event::Custom(custom) if custom.kind == RELAYED)
                && let Some(head) = head.take()
            {
                event = Event::Relayed(head);
            }
            Ok(Lifted { event, extra })
        });
        match self.checker.check(lifted, &issuer(&self.session))? {
            BatchOutcome::Idle => {}
            BatchOutcome::Advanced(phase) => self.next_phase = Some(phase),
            BatchOutcome::Done(done) => return Ok(Some(done)),
            BatchOutcome::Failed(error) => return Err(Stop::reported(error)),
        }
        Ok(None)
    }

    fn prepare(&mut self, work: Work, on_trial: Vec<Lesson>) -> Result<Request> {
        let Session { setup, model, .. } = &self.session;
        let Setup { terms, defaults, .. } = &**setup;
        let job = work.kind();
        let facts = terms.profile.facts(model.as_deref());
        self.checker
            .warn(model.as_ref().zip(facts).and_then(|(model, facts)| end_of_life_warning(model, &facts, today)));
        let mut lessons = setup.lessons.about(model.as_deref());
        lessons.extend(on_trial);
        let issuer = issuer(&self.session);
        let has_header = &|name: &str| setup.has_header(name);
        let preparation = Preparation { terms, issuer: &issuer, lessons: &lessons, defaults, has_header };
        let prepared = preparation.prepare(work, &mut self.checker)?;
        self.session.repeat = Repeat::of(job, prepared.asks_for_stream(), &terms.profile);
        Ok(Request::Streamed(job as u8, prepared.lower()?))
    }
}

fn issuer(session: &Session) -> Issuer<'_> {
    Issuer::new(&session.setup.terms, session.setup.key.clone(), session.model.as_deref())
}
