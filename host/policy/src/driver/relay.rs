//! A request on the client's own wire, and the ways in which it gets a second chance.

use std::{mem, sync::Arc};

use futures_util::StreamExt;
use tolmach_core::{Attempt, CallOptions, ErrorCode, Event, EventStream, Refusal, Relay};

use super::{Driver, Work, mending};

/// An adapter that gives more events than this with no content has its answer passed on as it is.
const MAX_HELD_EVENTS: usize = 256;

/// Starts a request in its client's dialect, as [`Provider::relay`](tolmach_core::Provider::relay) does.
pub fn relay(driver: Arc<impl Driver>, relay: Relay, options: CallOptions) -> EventStream {
    if driver.other_kind().is_some_and(|kind| driver.terms().relay_needs_wire(kind, &relay)) {
        return driver.on_other_wire(options, |driver, options| self::relay(driver, relay, options));
    }
    if !driver.exports_relay() || !driver.terms().relays(relay.request.endpoint()) {
        return translate(driver, relay, options);
    }
    let work = Work::Relay { relay: relay.clone(), refused_signatures: false };
    let mut events = driver.clone().start(work, Vec::new(), options.clone());
    EventStream::from_future(async move {
        let mut opening = until_content(&mut events).await;
        let Some(Event::Error(error)) = opening.last_mut() else { return events.preceded_by(opening) };
        if error.code == ErrorCode::Unsupported {
            return translate(driver, relay, options);
        }
        match relay.request.refusal(error) {
            Some(Refusal::Signature) => {
                let again = driver.start(Work::Relay { relay, refused_signatures: true }, Vec::new(), options);
                return after_attempts(mem::take(&mut error.attempts), again);
            }
            // It says nothing of the provider's health, and another may hold it.
            Some(Refusal::NotStored) => error.code = ErrorCode::Unsupported,
            _ => {
                let work = Work::Relay { relay, refused_signatures: false };
                if let Some(mended) = mending::again(driver, work, error, options).await {
                    return mended;
                }
            }
        }
        opening.into()
    })
}

fn translate(driver: Arc<impl Driver>, relay: Relay, options: CallOptions) -> EventStream {
    EventStream::after_reading(relay.request.size(), move || {
        let profile = driver.terms().profile.clone();
        relay.call_translated(&profile, |job| super::call(driver, job, options))
    })
}

async fn until_content(events: &mut EventStream) -> Vec<Event> {
    let mut held = Vec::new();
    while held.len() < MAX_HELD_EVENTS
        && !held.iter().any(Event::is_content)
        && let Some(batch) = events.next_batch().await
    {
        held.extend(batch);
    }
    held
}

/// Lists earlier attempts in the terminal event.
pub(super) fn after_attempts(mut earlier: Vec<Attempt>, events: EventStream) -> EventStream {
    EventStream::from_batches(events.batches().map(move |mut batch| {
        let attempts = match batch.last_mut() {
            Some(Event::Done(done)) => &mut done.attempts,
            Some(Event::Error(error)) => &mut error.attempts,
            _ => return batch,
        };
        attempts.splice(..0, earlier.drain(..));
        batch
    }))
}
