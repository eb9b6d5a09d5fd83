//! What a case that passes shows of its adapter.

use std::{collections::BTreeSet, mem::discriminant};

use tolmach_core::{Body, ErrorCode, Event, Job, Media, Message, Request, ToolOutput, capability};

use crate::kit::{
    Case, ERROR_IN_A_200, INTERLEAVED_BLOCKS,
    answer::Outcome,
    case::Work,
    harness::{CALL_TIMEOUT, Harness, perform, within},
    vendor::{Behaviors, Received},
};

/// The job and capabilities that a call which succeeded with these requests shows.
pub async fn claims(harness: &mut Harness<'_>, outcome: &Outcome, requests: &[Received]) -> Vec<String> {
    let mut shown = [vec![harness.case.work.kind().to_string()], harness.case.shows.clone()].concat();
    if let Work::Relay(relay) = &harness.case.work {
        let claim = [capability::RELAY, relay.request.endpoint().name].concat();
        return Vec::from_iter(outcome.relayed().map(|_| claim));
    }
    let Work::Job(Job::Text(request)) = &harness.case.work else { return shown };
    let message = &outcome.answer.message;
    if message.parts.iter().any(|part| matches!(part.body, Body::Reasoning(_))) {
        shown.push(capability::REASONING.into());
    }

    let calls = message.tool_calls().count();
    for capability in request.needs().into_iter().chain([capability::CACHE_HINTS]) {
        let plainer = without(capability, request.clone());
        if plainer == *request || capability == capability::TOOLS && calls == 0 {
            continue;
        }
        // An adapter that drops the feature in silence sends the same with it as without.
        harness.begin(Behaviors::new());
        perform(&harness.provider, Work::Job(Job::Text(plainer)), within(CALL_TIMEOUT), |_| {}).await;
        let sent = |requests: &[Received]| Vec::from_iter(requests.iter().map(|it| (it.url.clone(), it.body.clone())));
        if requests.is_empty() || sent(requests) != sent(&harness.vendor.received()) {
            shown.push(capability.into());
            shown.extend((capability == capability::TOOLS && calls > 1).then(|| capability::PARALLEL_TOOLS.into()));
        }
    }
    shown
}

fn without(capability: &str, mut request: Request) -> Request {
    let needs_it = |media: &Media| Request::new([Message::user(media.clone())]).needs() == [capability];
    let parts = request.messages.iter_mut().map(|message| &mut message.parts);
    match capability {
        capability::TOOLS => {
            request.tools.clear();
            request.tool_choice = None;
        }
        capability::TOOL_CHOICE => request.tool_choice = None,
        capability::JSON_OBJECT | capability::JSON_SCHEMA => request.response_format = None,
        capability::PREFILL => request.prefill = None,
        capability::RAW_PROMPT => request.raw_prompt = Some("Something else.".into()),
        capability::CACHE_HINTS => {
            parts.flatten().for_each(|part| part.cache = None);
            request.tools.iter_mut().for_each(|tool| tool.cache = None);
        }
        _ => parts.for_each(|parts| {
            parts.retain_mut(|part| {
                if let Body::ToolResult(result) = &mut part.body {
                    result.output.retain(|output| !matches!(output, ToolOutput::Media(media) if needs_it(media)));
                }
                !matches!(&part.body, Body::Media(media) if needs_it(media))
            });
        }),
    }
    request
}

/// The hazards of a vendor's wire that a case has.
pub fn hazards(case: &Case, outcome: &Outcome) -> BTreeSet<String> {
    let is_200 = case.exchanges.last().is_some_and(|exchange| exchange.reply.status == 200);
    // A body that merely ends too soon is no error of the vendor's.
    let has_error = outcome.code().is_some_and(|code| code != ErrorCode::BadResponse);
    let deltas = outcome.events.iter().filter_map(|event| match event {
        Event::Text { index, .. } | Event::Reasoning { index, .. } | Event::Arguments { index, .. } => {
            Some((*index, discriminant(event)))
        }
        _ => None,
    });
    let (blocks, kinds): (Vec<_>, Vec<_>) = deltas.unzip();
    let hazards =
        [(ERROR_IN_A_200, is_200 && has_error), (INTERLEAVED_BLOCKS, comes_back(blocks) || comes_back(kinds))];
    hazards.into_iter().filter(|(_, is_there)| *is_there).map(|(name, _)| name.into()).collect()
}

fn comes_back<T: PartialEq>(mut items: Vec<T>) -> bool {
    items.dedup();
    items.iter().enumerate().any(|(index, item)| items[..index].contains(item))
}
