//! Signed turns in a dialect that flattens a turn into one reasoning, one text and a list of calls.
//!
//! `reasoning_details` holds the marks of the whole turn. For clients that drop it, each call's id holds those since
//! the call before.

use std::{borrow::Cow, collections::VecDeque, mem};

use tolmach_core::{Body, Event, Part};

use crate::{
    reply::near_ends,
    seal::{self, Mark},
};

/// The seal of a whole turn, if it has reasoning or anything signed.
pub fn details(parts: &[Part]) -> Option<String> {
    if parts.iter().all(|part| part.replay.is_none()) {
        return parts.iter().any(|part| matches!(part.body, Body::Reasoning(_))).then(|| seal::UNSIGNED.into());
    }
    seal::close(&parts.iter().filter_map(|part| Mark::of(part, part.replay.as_ref())).collect::<Vec<_>>())
}

/// The id to give out for the call that is the last of `parts`.
///
/// An id is sent when its call starts, and a replay comes when a block ends. Vendors that sign calls send each one
/// whole, so the replay is among the `upcoming` events.
pub fn call_id<'a>(id: &'a str, parts: &[Part], upcoming: &[Event]) -> Cow<'a, str> {
    let before = &parts[..parts.len().saturating_sub(1)];
    let first = before.iter().rposition(|part| matches!(part.body, Body::ToolCall(_))).map_or(0, |call| call + 1);
    let mut replays: Vec<_> = parts[first..].iter().map(|part| part.replay.as_ref()).collect();
    for end in near_ends(upcoming) {
        if let Some(replay) = (end.index as usize).checked_sub(first).and_then(|place| replays.get_mut(place)) {
            *replay = end.replay.as_ref();
        }
    }
    let marks = parts[first..].iter().zip(replays).filter_map(|(part, replay)| Mark::of(part, replay));
    seal::into_id(id, &marks.collect::<Vec<_>>())
}

/// Puts a turn's parts back in their order, with their replays. What the client says stands, even if it has changed it.
pub fn rebuild(marks: Vec<Mark>, reasoning: Option<String>, content: Vec<Part>, calls: Vec<Part>) -> Vec<Part> {
    let mut parts = Vec::new();
    if !marks.iter().any(|mark| matches!(mark, Mark::Reasoning(..))) {
        parts.extend(reasoning.filter(|text| !text.is_empty()).map(|text| Body::Reasoning(text).into()));
    }
    let mut content = VecDeque::from(content);
    let mut calls = VecDeque::from(calls);
    let mut used = 0;
    for mark in marks {
        match mark {
            Mark::Reasoning(text, replay) => {
                parts.push(Part { replay: Some(replay), ..Body::Reasoning(text.into()).into() });
            }
            Mark::Text(0, replay) => parts.push(Part { replay, ..Part::from("") }),
            Mark::Text(length, replay) => {
                parts.extend(next_text(&mut content, &mut used, length).map(|part| Part { replay, ..part }));
            }
            Mark::Call(id, replay) => {
                // The client may have added or removed calls.
                let is_marked = |part: &Part| matches!(&part.body, Body::ToolCall(call) if call.id == id);
                if let Some(place) = calls.iter().take(seal::MAX_DISTANCE).position(is_marked) {
                    parts.extend(calls.drain(..place));
                    parts.extend(calls.pop_front().map(|part| Part { replay, ..part }));
                }
            }
        }
    }
    // Text that no mark claims follows the other text, and if it can, goes before the calls.
    let rest = next_text(&mut content, &mut used, usize::MAX).into_iter().chain(content);
    let after_text = parts.iter().rposition(|part| matches!(part.body, Body::Text(_))).map_or(0, |last| last + 1);
    let first_call = parts.iter().position(|part| matches!(part.body, Body::ToolCall(_))).unwrap_or(parts.len());
    let place = after_text.max(first_call);
    parts.splice(place..place, rest);
    parts.extend(calls);
    parts.retain(|part| !seal::is_blank(part));
    parts
}

/// Takes `length` bytes of the first text, of which `used` are gone, or else all that is left of it.
fn next_text(content: &mut VecDeque<Part>, used: &mut usize, length: usize) -> Option<Part> {
    let Body::Text(text) = &mut content.front_mut()?.body else { return None };
    let end = used.saturating_add(length);
    if end < text.len() && text.is_char_boundary(end) {
        return Some(text[mem::replace(used, end)..end].into());
    }
    text.drain(..mem::take(used));
    content.pop_front()
}
