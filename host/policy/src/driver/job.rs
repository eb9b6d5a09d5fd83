//! A job, and its second chance if the vendor refuses the signatures in its history.
//!
//! Some models bind a signature to all that came before it, so a change of tools or of the system prompt spoils it.

use std::{mem, sync::Arc};

use tolmach_core::{Body, CallOptions, Error, Event, EventStream, Job, Part, Request, Warning};

use super::{Driver, Work, mending, relay::after_attempts};
use crate::Issuer;

/// Starts a job, as [`Provider::call`](tolmach_core::Provider::call) does.
pub fn call(driver: Arc<impl Driver>, job: Job, options: CallOptions) -> EventStream {
    let mut request = match &job {
        Job::Text(request) if driver.needs_other_wire(request) => {
            return driver.on_other_wire(options, |driver, options| call(driver, job, options));
        }
        Job::Text(request) if parts(request).any(is_signed) || driver.terms().is_tuned(request) => request.clone(),
        _ => return driver.start(Work::Job(job), Vec::new(), options),
    };
    let mut events = driver.clone().start(Work::Job(job), Vec::new(), options.clone());
    EventStream::from_future(async move {
        let mut opening = past_warnings(&mut events).await;
        let has_started = opening.iter().any(|event| matches!(event, Event::Started(_)));
        let Some(Event::Error(error)) = opening.last_mut() else { return events.preceded_by(opening) };
        if has_started {
            return opening.into();
        }
        if !error.refuses_signature() || !sent_signatures(&*driver, &request, error).await {
            let mended = mending::again(driver, Work::Job(Job::Text(request)), error, options).await;
            return mended.unwrap_or_else(|| opening.into());
        }
        drop_signatures(&mut request);
        let message = "the vendor refused the signed reasoning of earlier turns, so the request was sent without it";
        let warning = Event::Warning(Warning::new("dropped-history", message));
        let again = driver.start(Work::Job(Job::Text(request)), Vec::new(), options);
        after_attempts(mem::take(&mut error.attempts), again).preceded_by(vec![warning])
    })
}

fn parts(request: &Request) -> impl Iterator<Item = &Part> {
    request.messages.iter().flat_map(|message| &message.parts)
}

/// A custom part's replay may be its whole content, such as a compacted conversation, so that one stays.
fn is_signed(part: &Part) -> bool {
    part.replay.is_some() && !matches!(part.body, Body::Custom(_))
}

pub(super) async fn past_warnings(events: &mut EventStream) -> Vec<Event> {
    let mut held = Vec::new();
    while let Some(batch) = events.next_batch().await {
        let has_news = batch.iter().any(|event| !matches!(event, Event::Warning(_)));
        held.extend(batch);
        if has_news {
            break;
        }
    }
    held
}

/// Another issuer's were never sent, so a request without them would be the same.
async fn sent_signatures(driver: &impl Driver, request: &Request, error: &Error) -> bool {
    let Ok(key) = driver.current_key().await else { return false };
    let model = error.attempts.last().and_then(|attempt| attempt.model.as_deref());
    let issuer = Issuer::new(driver.terms(), key, model);
    let mut replays = parts(request).filter(|part| is_signed(part)).flat_map(|part| &part.replay);
    replays.any(|replay| replay.issuer == issuer.as_str())
}

fn drop_signatures(request: &mut Request) {
    request.messages.retain_mut(|message| {
        let had_parts = !message.parts.is_empty();
        message.parts.retain_mut(|part| {
            if !is_signed(part) {
                return true;
            }
            part.replay = None;
            // An empty part existed only to carry its signature.
            !matches!(&part.body, Body::Reasoning(text) | Body::Text(text) if text.is_empty())
        });
        !had_parts || !message.parts.is_empty()
    });
}
