//! A request on the client's own wire, and the ways in which it gets a second chance.

use std::{mem, sync::Arc};

use futures_util::StreamExt;
use tolmach_core::{Attempt, CallOptions, ErrorCode, Event, EventStream, Refusal, Relay};

use super::{
    mending,
    streamed::{self, Work},
};
use crate::provider::Setup;

/// An adapter that gives more events than this with no content has its answer passed on as it is.
const MAX_HELD_EVENTS: usize = 256;

pub fn relay(setup: Arc<Setup>, relay: Relay, options: CallOptions) -> EventStream {
    if setup.other_kind().is_some_and(|kind| setup.terms.relay_needs_wire(kind, &relay)) {
        return setup.on_other_wire(options, |setup, options| self::relay(setup, relay, options));
    }
    if setup.adapter.0.exports.relay.is_none() || !setup.terms.relays(relay.request.endpoint()) {
        return translate(setup, relay, options);
    }
    let work = Work::Relay { relay: relay.clone(), refused_signatures: false };
    let mut events = streamed::start(setup.clone(), work, options.clone());
    EventStream::from_future(async move {
        let mut opening = until_content(&mut events).await;
        let Some(Event::Error(error)) = opening.last_mut() else { return events.preceded_by(opening) };
        if error.code == ErrorCode::Unsupported {
            return translate(setup, relay, options);
        }
        match relay.request.refusal(error) {
            Some(Refusal::Signature) => {
                let again = streamed::start(setup, Work::Relay { relay, refused_signatures: true }, options);
                return after_attempts(mem::take(&mut error.attempts), again);
            }
            // It says nothing of the provider's health, and another may hold it.
            Some(Refusal::NotStored) => error.code = ErrorCode::Unsupported,
            _ => {
                let work = Work::Relay { relay, refused_signatures: false };
                if let Some(mended) = mending::again(setup, work, error, options).await {
                    return mended;
                }
            }
        }
        opening.into()
    })
}

fn translate(setup: Arc<Setup>, relay: Relay, options: CallOptions) -> EventStream {
    EventStream::after_reading(relay.request.size(), move || {
        let profile = setup.terms.profile.clone();
        relay.call_translated(&profile, |job| super::stream(setup, job, options))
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
