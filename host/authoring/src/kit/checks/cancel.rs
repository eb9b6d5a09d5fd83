//! Cancelling a call while the vendor holds back the end of its last reply. That also shows whether the adapter streams.

use std::time::Duration;

use tokio::time::timeout;
use tolmach_core::{CallOptions, CancellationToken, ErrorCode, Event, capability::STREAMING};

use super::{Baseline, variants::Expected};
use crate::kit::{
    answer::Outcome,
    harness::{CALL_TIMEOUT, Harness, perform, within},
    vendor::{Behavior, Behaviors, Ending},
};

/// How long to wait for content that the adapter has been sent.
const CONTENT_TIMEOUT: Duration = Duration::from_secs(10);

/// Gives the capability `streaming` if the case shows it.
pub async fn check(harness: &mut Harness<'_>, baseline: &Baseline) -> Result<Option<String>, String> {
    let Some((last, exchange)) = harness.case.exchanges.iter().enumerate().next_back() else {
        let pieces = harness.call(CALL_TIMEOUT).await.events.iter().filter(|event| Event::is_content(event)).count();
        return Ok((pieces > 1).then(|| STREAMING.into()));
    };
    let reply = &exchange.reply;
    let place = match *reply.frames() {
        [_, .., held_back] => reply.body.len() - held_back.len(),
        _ => reply.body.len() / 2,
    };
    let cut = |ending| Behaviors::from([(last, Behavior::Cut(reply.clone(), place, ending))]);

    // There is no point in waiting for content if what comes before that place has none.
    harness.begin(cut(Ending::Broken));
    let expects_content = harness.call(CALL_TIMEOUT).await.has_content();

    let stall = harness.begin(cut(Ending::Stalled));
    let cancel = CancellationToken::new();
    let content = CancellationToken::new();
    let options = CallOptions { cancel: Some(cancel.clone()), ..within(CALL_TIMEOUT) };
    let watch = |outcome: &Outcome| {
        if !cancel.is_cancelled() && outcome.has_content() {
            content.cancel();
        }
    };
    let caller = async {
        stall.began.cancelled().await;
        if expects_content {
            timeout(CONTENT_TIMEOUT, content.cancelled()).await.ok();
        }
        cancel.cancel();
        std::future::pending().await
    };
    let outcome = tokio::select! {
        outcome = perform(&harness.provider, harness.case.work.clone(), options, watch) => outcome,
        never = caller => never,
    };

    baseline.compare(&outcome, Expected::Failure(&[ErrorCode::Cancelled]))?;
    if outcome.error.is_some() {
        timeout(CALL_TIMEOUT, stall.ended.cancelled()).await.map_err(|_| "the connection stayed open")?;
        let was_sent = |target: &&crate::kit::case::Target| {
            harness.vendor.received().iter().skip(last + 1).any(|request| target.matches(request, &harness.base_url))
        };
        if let Some(target) = harness.case.on_cancel.as_ref().filter(|target| !was_sent(target)) {
            return Err(format!("`{target}` was not sent; give it as `on-cancel` in the event `accepted`"));
        }
    }
    Ok(content.is_cancelled().then(|| STREAMING.into()))
}
