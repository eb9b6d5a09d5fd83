//! Cancelling a call while the vendor holds back the end of its last reply. That also shows whether the adapter streams.

use std::time::Duration;

use tokio::time::timeout;
use tolmach_core::{CallOptions, CancellationToken, ErrorCode, Event, capability::STREAMING};

use super::{Baseline, variants::Due};
use crate::kit::{
    answer::Outcome,
    rig::{PATIENCE, Rig, perform, within},
    vendor::{Ending, Play},
};

/// How long to wait for content that the adapter has been sent.
const CONTENT_TIME: Duration = Duration::from_secs(10);

/// Gives the capability `streaming` if the case shows it.
pub async fn check(rig: &mut Rig<'_>, baseline: &Baseline) -> Result<Option<String>, String> {
    let Some((last, exchange)) = rig.case.exchanges.iter().enumerate().next_back() else {
        let pieces = rig.call(PATIENCE).await.events.iter().filter(|event| Event::is_content(event)).count();
        return Ok((pieces > 1).then(|| STREAMING.into()));
    };
    let reply = &exchange.reply;
    let place = match *reply.frames() {
        [_, .., held_back] => reply.body.len() - held_back.len(),
        _ => reply.body.len() / 2,
    };
    let cut = |ending| move |index| (index == last).then(|| Play::Cut(reply.clone(), place, ending));

    // There is no point in waiting for content if what comes before that place has none.
    rig.begin(cut(Ending::Broken));
    let is_content_due = rig.call(PATIENCE).await.has_content();

    let stall = rig.begin(cut(Ending::Stalled));
    let (cancel, content) = (CancellationToken::new(), CancellationToken::new());
    let options = CallOptions { cancel: Some(cancel.clone()), ..within(PATIENCE) };
    let watch = |outcome: &Outcome| {
        if !cancel.is_cancelled() && outcome.has_content() {
            content.cancel();
        }
    };
    let caller = async {
        stall.began.cancelled().await;
        if is_content_due {
            timeout(CONTENT_TIME, content.cancelled()).await.ok();
        }
        cancel.cancel();
        std::future::pending().await
    };
    let outcome = tokio::select! {
        outcome = perform(&rig.provider, rig.case.work.clone(), options, watch) => outcome,
        never = caller => never,
    };

    baseline.judge(&outcome, Due::Failure(&[ErrorCode::Cancelled]))?;
    if outcome.error.is_some() {
        timeout(PATIENCE, stall.ended.cancelled()).await.map_err(|_| "the connection stayed open")?;
        let was_sent = |target: &&crate::kit::case::Target| {
            rig.vendor.received().iter().skip(last + 1).any(|request| target.matches(request, &rig.base_url))
        };
        if let Some(target) = rig.case.on_cancel.as_ref().filter(|target| !was_sent(target)) {
            return Err(format!("`{target}` was not sent; give it as `on-cancel` in the event `accepted`"));
        }
    }
    Ok(content.is_cancelled().then(|| STREAMING.into()))
}
