//! Makes a conversation's tool calls and results pair up, as every vendor demands.

use std::{collections::HashMap, mem};

use crate::{Body, Message, Part, Role, ToolResult, Warning};

const NO_RESULT: &str = "No result was recorded for this call.";

#[derive(Default)]
struct Repairs {
    closed_calls: usize,
    orphaned_results: usize,
}

/// Sees to it that each of the assistant's turns is followed by one result for each of its calls, before anything else.
///
/// A call with no result gets one that says so. A result with no call becomes ordinary content. The warnings tell of
/// both. A conversation that is in order already is not touched.
pub fn pair_tool_calls(messages: &mut Vec<Message>) -> Vec<Warning> {
    if messages.chunk_by(in_one_round).all(is_in_order) {
        return Vec::new();
    }
    let lengths: Vec<_> = messages.chunk_by(in_one_round).map(<[_]>::len).collect();
    let mut original = mem::take(messages).into_iter();
    let mut repairs = Repairs::default();
    for length in lengths {
        let mut round: Vec<_> = original.by_ref().take(length).collect();
        if !is_in_order(&round) {
            repair(&mut round, &mut repairs);
        }
        messages.append(&mut round);
    }
    let losses = [
        (repairs.closed_calls, "tool calls with no result were closed"),
        (repairs.orphaned_results, "tool results with no call became text"),
    ];
    let losses = losses.into_iter().filter(|&(count, _)| count > 0);
    losses.map(|(count, what)| Warning::new("repaired-history", format!("{what}: {count}"))).collect()
}

/// A round is the assistant's turn, which may be several messages, and all that follows until its next.
fn in_one_round(earlier: &Message, later: &Message) -> bool {
    earlier.role == Role::Assistant || later.role != Role::Assistant
}

fn turn_length(round: &[Message]) -> usize {
    round.iter().take_while(|message| message.role == Role::Assistant).count()
}

fn is_in_order(round: &[Message]) -> bool {
    let (turn, replies) = round.split_at(turn_length(round));
    let calls = || turn.iter().flat_map(Message::tool_calls).map(|call| call.id.as_str());
    let results = || replies.iter().flat_map(Message::tool_results).map(|result| result.call_id.as_str());
    let same_ids = calls().eq(results()) || sorted(calls()) == sorted(results());
    let is_result = |part: &&Part| matches!(part.body, Body::ToolResult(_));
    same_ids && !replies.iter().flat_map(|message| &message.parts).skip_while(is_result).any(|part| is_result(&part))
}

fn sorted<'a>(ids: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut ids: Vec<_> = ids.collect();
    ids.sort_unstable();
    ids
}

fn repair(round: &mut Vec<Message>, repairs: &mut Repairs) {
    let mut replies = round.split_off(turn_length(round));
    // Some vendors give every call the same id, so ids are counted.
    let mut unanswered = HashMap::<&str, usize>::new();
    for call in round.iter().flat_map(Message::tool_calls) {
        *unanswered.entry(&call.id).or_default() += 1;
    }
    let mut answer = |id: &str| match unanswered.get_mut(id) {
        Some(left @ 1..) => {
            *left -= 1;
            true
        }
        _ => false,
    };

    let mut results = Vec::new();
    for message in &mut replies {
        for part in mem::take(&mut message.parts) {
            match part.body {
                Body::ToolResult(ref result) if answer(&result.call_id) => results.push(part),
                Body::ToolResult(result) => {
                    repairs.orphaned_results += 1;
                    message.parts.extend(as_content(result));
                }
                _ => message.parts.push(part),
            }
        }
    }
    let answered = results.len();
    let open_calls = round.iter().flat_map(Message::tool_calls).filter(|call| answer(&call.id));
    results.extend(open_calls.map(|call| call.failure(NO_RESULT).into()));
    repairs.closed_calls += results.len() - answered;

    replies.insert(0, Message::new(Role::User, results));
    round.extend(replies.into_iter().filter(|message| !message.parts.is_empty()));
}

fn as_content(result: ToolResult) -> impl Iterator<Item = Part> {
    let outcome = if result.is_error { "Error" } else { "Result" };
    let tool = if result.name.is_empty() { &result.call_id } else { &result.name };
    let heading = Part::from(format!("{outcome} of an earlier tool call ({tool}):\n"));
    [heading].into_iter().chain(result.output.into_iter().map(Part::from))
}
