//! Signed turns in a dialect that flattens a turn into one reasoning, one text and a list of calls.
//!
//! `reasoning_details` holds the marks of the whole turn. For clients that drop it, each call's id holds those since
//! the call before.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet, VecDeque},
    mem,
};

use tolmach_core::{Body, Event, Part, Replay};

use crate::{
    cache,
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

/// Opens the seals of a conversation, message by message.
#[derive(Default)]
pub struct Seals {
    /// The calls that an earlier message's details name and that it lacks, by id. The client has split the answer.
    expected: HashMap<String, Option<Replay>>,
    /// Those details, which tell the rest of that answer from a later one whose calls have the same ids.
    details: Vec<Mark<'static>>,
}

impl Seals {
    /// Puts a message's parts back in their order, with their replays, and takes the seals off its calls' ids. What the
    /// client says stands, even if it has changed it.
    pub fn rebuild(
        &mut self,
        mut details: Vec<Mark<'static>>,
        mut reasoning: Option<String>,
        content: Vec<Part>,
        mut calls: Vec<Part>,
    ) -> Vec<Part> {
        let has_seal = |id: &str| seal::bare_id(id).len() < id.len();
        if details.is_empty() && self.expected.is_empty() && !calls.iter().filter_map(id).any(has_seal) {
            let mut parts = self.arrange(Vec::new(), reasoning, content, Vec::new());
            parts.extend(calls);
            return parts;
        }
        let goes_on = calls.iter().filter_map(id).any(|id| self.expected.contains_key(seal::bare_id(id)));
        if !goes_on || !(details.is_empty() || details == self.details) {
            self.expected.clear();
            self.details.clone_from(&details);
        } else if !details.is_empty() {
            // They repeat what the answer's first message had.
            details.clear();
            reasoning = None;
        }
        let named: HashSet<_> = details.iter().filter_map(call_of).collect();
        let mut from_ids = Vec::new();
        for part in &mut calls {
            let Body::ToolCall(call) = &mut part.body else { continue };
            let bare = seal::bare_id(&call.id);
            if let Some(replay) = self.expected.remove(bare) {
                from_ids.push(Mark::Call(bare.to_owned().into(), replay));
            } else if !named.contains(bare) {
                let sealed = seal::from_id(&call.id);
                let plain = sealed.is_empty().then(|| Mark::Call(bare.to_owned().into(), None));
                from_ids.extend(sealed.into_iter().chain(plain));
            }
            call.id.truncate(bare.len());
        }
        details.extend(from_ids);
        self.arrange(details, reasoning, content, calls)
    }

    fn arrange(
        &mut self,
        marks: Vec<Mark>,
        reasoning: Option<String>,
        content: Vec<Part>,
        calls: Vec<Part>,
    ) -> Vec<Part> {
        let mut parts = Vec::new();
        if !marks.iter().any(|mark| matches!(mark, Mark::Reasoning(..))) {
            parts.extend(reasoning.filter(|text| !text.is_empty()).map(|text| Body::Reasoning(text).into()));
        }
        let mut content = VecDeque::from(content);
        let mut calls = Calls::new(calls);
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
                Mark::Call(id, replay) => match calls.take(&id) {
                    Some(part) => parts.push(Part { replay, ..part }),
                    None => _ = self.expected.insert(id.into_owned(), replay),
                },
            }
        }
        // Text that no mark claims follows the other text, and if it can, goes before the calls.
        let rest = next_text(&mut content, &mut used, usize::MAX).into_iter().chain(content);
        let after_text = parts.iter().rposition(|part| matches!(part.body, Body::Text(_))).map_or(0, |last| last + 1);
        let first_call = parts.iter().position(|part| matches!(part.body, Body::ToolCall(_))).unwrap_or(parts.len());
        let place = after_text.max(first_call);
        parts.splice(place..place, rest);
        parts.extend(calls.parts.into_iter().flatten());
        cache::remove_blanks(&mut parts);
        parts
    }
}

/// A message's calls, to be taken in any order.
struct Calls {
    parts: Vec<Option<Part>>,
    places: HashMap<String, VecDeque<usize>>,
}

impl Calls {
    fn new(parts: Vec<Part>) -> Self {
        let mut places: HashMap<_, VecDeque<_>> = HashMap::new();
        for (place, id) in parts.iter().filter_map(id).enumerate() {
            places.entry(id.to_owned()).or_default().push_back(place);
        }
        Self { parts: parts.into_iter().map(Some).collect(), places }
    }

    fn take(&mut self, id: &str) -> Option<Part> {
        self.parts[self.places.get_mut(id)?.pop_front()?].take()
    }
}

fn id(part: &Part) -> Option<&str> {
    if let Body::ToolCall(call) = &part.body { Some(&call.id) } else { None }
}

fn call_of<'a>(mark: &'a Mark) -> Option<&'a str> {
    if let Mark::Call(id, _) = mark { Some(id) } else { None }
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
