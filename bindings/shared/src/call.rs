//! One job, as events and as a gathered answer.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::{sync::mpsc::Sender, time::Instant};
use tolmach::{Answer, CallOptions, CancellationToken, Error, ErrorCode, Event, EventStream, Job};

use crate::{Failure, Local, Provider, Result, Task, feed::Feed, lock};

/// How a call is made, as opposed to what it asks.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Ends the call as `timeout` after this many seconds, retries included.
    pub timeout: Option<f64>,
    /// Calls with the same session go to the same provider of a route.
    pub session: Option<String>,
}

impl Options {
    /// The time runs from now.
    pub(crate) fn start(self) -> Result<CallOptions> {
        let deadline = match self.timeout {
            Some(seconds) if seconds.is_nan() || seconds < 0.0 => {
                return Err(Failure::invalid(format_args!("`timeout` must be 0 or more seconds, not {seconds}")));
            }
            Some(seconds) => {
                Duration::try_from_secs_f64(seconds).ok().and_then(|time| Instant::now().checked_add(time))
            }
            None => None,
        };
        Ok(CallOptions { deadline, session: self.session, ..CallOptions::default() })
    }
}

/// A job that has started. Clones share it, and dropping the last one cancels it.
#[derive(Clone)]
pub struct Call(Arc<Local<Running>>);

struct Running {
    batches: Feed<Vec<Event>>,
    outcome: Arc<Mutex<Outcome>>,
    cancel: CancellationToken,
}

#[derive(Default)]
struct Outcome {
    answer: Answer,
    /// Absent until the terminal event.
    end: Option<Result<(), Error>>,
}

impl Call {
    pub(crate) fn start(provider: Provider, job: Job, options: Options) -> Result<Self> {
        let cancel = CancellationToken::new();
        let options = CallOptions { cancel: Some(cancel.clone()), ..options.start()? };
        let outcome = Arc::<Mutex<Outcome>>::default();
        let gathered = outcome.clone();
        let batches = Feed::start(|sender| async move {
            let events = match provider.target().await {
                Ok(target) => target.provider.call(job, options),
                Err(failure) => failure.error.into(),
            };
            forward(events, &gathered, sender).await;
        })?;
        Ok(Self(Arc::new(Local::new(Running { batches, outcome, cancel }))))
    }

    /// The events that have come, and at least one; nothing after `done`. A failure is an error, and not an event.
    pub fn next_batch(&self) -> Task<Option<Vec<Event>>> {
        let call = self.clone();
        Task::waiting(async move {
            let running = call.0.get()?;
            match running.batches.next().await {
                Some(batch) => Ok(Some(batch)),
                None => running.end().map(|()| None),
            }
        })
    }

    /// Waits for the rest, and gives the whole answer.
    pub fn answer(&self) -> Task<Answer> {
        let call = self.clone();
        Task::spawn(async move {
            let running = call.0.get()?;
            while running.batches.next().await.is_some() {}
            running.end()?;
            Ok(lock(&running.outcome).answer.clone())
        })
    }

    /// Closes the vendor's connection, whether or not anybody reads. The call then ends as `cancelled`.
    pub fn cancel(&self) {
        if let Ok(running) = self.0.get() {
            running.cancel.cancel();
        }
    }
}

impl Running {
    fn end(&self) -> Result<()> {
        let crashed = || Err(Error::new(ErrorCode::Unavailable, "the host failed in the middle of the call"));
        Ok(lock(&self.outcome).end.clone().unwrap_or_else(crashed)?)
    }
}

async fn forward(mut events: EventStream, outcome: &Mutex<Outcome>, reader: Sender<Vec<Event>>) {
    while let Some(mut batch) = events.next_batch().await {
        lock(outcome).gather(&batch);
        batch.pop_if(|event| matches!(event, Event::Error(_)));
        if !batch.is_empty() && reader.send(batch).await.is_err() {
            return;
        }
    }
}

impl Outcome {
    fn gather(&mut self, batch: &[Event]) {
        for event in batch {
            let pushed = self.answer.push(event.clone());
            if event.is_terminal() {
                self.end = Some(pushed);
            }
        }
    }
}
