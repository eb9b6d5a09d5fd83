//! The second chance of a request whose tuning values the vendor has refused.

use std::{mem, sync::Arc};

use tolmach_core::{CallOptions, Error, ErrorCode, Event, EventStream, Job};

use super::{Driver, Work, job::past_warnings, relay::after_attempts};

/// Sends the work once more, if its error names a value that can be mended. The provider remembers what helped.
pub async fn again(
    driver: Arc<impl Driver>,
    work: Work,
    error: &mut Error,
    options: CallOptions,
) -> Option<EventStream> {
    let model = error.attempts.last()?.model.clone();
    let read = |known| match &work {
        Work::Job(Job::Text(request)) => driver.terms().lessons(request, known, error),
        Work::Relay { relay, .. } => driver.terms().relay_lessons(relay, known, error),
        Work::Job(_) => Vec::new(),
    };
    let known = driver.lessons().about(model.as_deref());
    let mut lessons = read(&known);
    // Another call may have learned the same since this one was sent.
    if lessons.is_empty() && !known.is_empty() {
        lessons = read(&[]);
    }
    if lessons.is_empty() {
        return None;
    }
    let start = |work| driver.clone().start(work, lessons.clone(), options.clone());
    let relay = if let Work::Relay { relay, .. } = &work { Some(relay.clone()) } else { None };
    let mut events = start(work);
    let mut opening = past_warnings(&mut events).await;
    // Only a translated answer can be cut at a stop sequence.
    if let (Some(relay), Some(Event::Error(declined))) = (relay, opening.last())
        && declined.code == ErrorCode::Unsupported
    {
        events = relay.call_translated(&driver.terms().profile, |job| start(Work::Job(job)));
        opening = past_warnings(&mut events).await;
    }
    for lesson in lessons {
        let bears_out = |event: &Event| match event {
            Event::Started(_) => true,
            Event::Error(error) => lesson.is_confirmed_by(error),
            _ => false,
        };
        if opening.iter().any(bears_out) {
            driver.lessons().remember(model.as_deref(), lesson);
        }
    }
    Some(after_attempts(mem::take(&mut error.attempts), events.preceded_by(opening)))
}
