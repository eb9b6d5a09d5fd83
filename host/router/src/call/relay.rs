//! The stream that the caller reads.

use std::{
    mem,
    pin::Pin,
    task::{Context, Poll, ready},
};

use futures_util::{FutureExt, Stream, future::BoxFuture};
use tolmach_core::{Attempt, Event};

use super::{Flight, Run, run::Step};

pub(super) enum Relay {
    Choosing(BoxFuture<'static, (Step, Box<Run>)>),
    /// The run is gone, and with it the copy of the job. Batches pass through as they are.
    Passing(Box<Flight>, Vec<Attempt>),
    Ended,
}

impl Relay {
    pub fn new(mut run: Box<Run>) -> Self {
        Self::Choosing(async move { (run.step().await, run) }.boxed())
    }

    /// Puts the list of all attempts into the terminal event.
    fn finish_if_last(&mut self, batch: &mut [Event]) {
        let (Some(last), Self::Passing(flight, attempts)) = (batch.last_mut(), &mut *self) else { return };
        flight.end(last, attempts);
        match last {
            Event::Done(done) => done.attempts = mem::take(attempts),
            Event::Error(error) => error.attempts = mem::take(attempts),
            _ => return,
        }
        *self = Self::Ended;
    }
}

impl Stream for Relay {
    type Item = Vec<Event>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Vec<Event>>> {
        let mut batch = match &mut *self {
            Self::Passing(flight, _) => {
                let Some(batch) = ready!(flight.events.poll_batch(context)) else { return Poll::Ready(None) };
                flight.note_usage(&batch);
                batch
            }
            Self::Choosing(step) => {
                let batch;
                (batch, *self) = match ready!(step.poll_unpin(context)) {
                    (Step::Progress(batch), run) => (batch, Self::new(run)),
                    (Step::Answer(batch, flight, attempts), _) => (batch, Self::Passing(flight, attempts)),
                    (Step::Failure(batch), _) => (batch, Self::Ended),
                };
                batch
            }
            Self::Ended => return Poll::Ready(None),
        };
        self.finish_if_last(&mut batch);
        Poll::Ready(Some(batch))
    }
}
