//! The events of one call.

use std::{
    collections::VecDeque,
    fmt,
    future::poll_fn,
    mem,
    pin::Pin,
    task::{Context, Poll, ready},
};

use futures_util::{FutureExt, Stream, StreamExt, stream, stream::BoxStream};

use crate::{Answer, Error, ErrorCode, Event, Result};

/// The events of one call. It ends with exactly one [`Event::Done`] or [`Event::Error`]. Dropping it cancels the call.
#[must_use = "dropping the stream cancels the call"]
pub struct EventStream {
    /// Dropped at the terminal event, which frees whatever the call held.
    source: Option<BoxStream<'static, Vec<Event>>>,
    unread: VecDeque<Event>,
}

impl EventStream {
    /// A stream of single events.
    pub fn new(events: impl Stream<Item = Event> + Send + 'static) -> Self {
        Self::from_batches(events.map(|event| vec![event]))
    }

    /// A stream whose events arrive in groups.
    pub fn from_batches(batches: impl Stream<Item = Vec<Event>> + Send + 'static) -> Self {
        Self { source: Some(batches.boxed()), unread: VecDeque::new() }
    }

    /// A stream that is known only after some work.
    pub fn from_future(events: impl Future<Output = Self> + Send + 'static) -> Self {
        Self::from_batches(events.map(Self::batches).flatten_stream())
    }

    /// Its events, in the groups in which they arrive.
    pub fn batches(mut self) -> impl Stream<Item = Vec<Event>> + Send {
        stream::poll_fn(move |context| self.poll_batch(context))
    }

    /// The same stream, with these events first.
    pub fn preceded_by(mut self, mut events: Vec<Event>) -> Self {
        events.extend(self.unread);
        self.unread = events.into();
        self
    }

    /// The next event.
    pub async fn next(&mut self) -> Option<Event> {
        StreamExt::next(self).await
    }

    /// Every event that has arrived, and at least one. Whoever passes events on can then do so in one write.
    pub async fn next_batch(&mut self) -> Option<Vec<Event>> {
        poll_fn(|context| self.poll_batch(context)).await
    }

    /// Polls for [`next_batch`](Self::next_batch).
    pub fn poll_batch(&mut self, context: &mut Context<'_>) -> Poll<Option<Vec<Event>>> {
        if !self.unread.is_empty() {
            return Poll::Ready(Some(mem::take(&mut self.unread).into()));
        }
        while let Some(source) = &mut self.source {
            let mut batch = ready!(source.as_mut().poll_next(context)).unwrap_or_else(|| {
                vec![Event::Error(Error::new(ErrorCode::ContractViolation, "the stream ended with no terminal event"))]
            });
            if let Some(last) = batch.iter().position(Event::is_terminal) {
                batch.truncate(last + 1);
                self.source = None;
            }
            if !batch.is_empty() {
                return Poll::Ready(Some(batch));
            }
        }
        Poll::Ready(None)
    }

    /// Waits for the whole answer.
    pub async fn answer(mut self) -> Result<Answer> {
        let mut answer = Answer::default();
        while let Some(batch) = self.next_batch().await {
            batch.into_iter().try_for_each(|event| answer.push(event))?;
        }
        Ok(answer)
    }
}

impl Stream for EventStream {
    type Item = Event;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Event>> {
        if self.unread.is_empty() {
            self.unread = ready!(self.poll_batch(context)).unwrap_or_default().into();
        }
        Poll::Ready(self.unread.pop_front())
    }
}

impl From<Vec<Event>> for EventStream {
    fn from(events: Vec<Event>) -> Self {
        Self::from_batches(stream::iter([events]))
    }
}

impl From<Error> for EventStream {
    fn from(error: Error) -> Self {
        vec![Event::Error(error)].into()
    }
}

impl fmt::Debug for EventStream {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("EventStream").finish_non_exhaustive()
    }
}
