//! Seals in `thoughtSignature`.
//!
//! Gemini CLI drops thoughts and empty texts from its history, and of a run of texts it keeps the first signature. So
//! one seal describes the whole turn, with its reasoning's text, and rides on the first call, or else on a text. A
//! stream also puts the reasoning that it has so far on its first text, in case no call follows.
//!
//! The field is bytes, which SDKs decode and encode again, so it holds the seal in base64.

use std::{collections::HashMap, mem};

use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD},
};
use tolmach_core::{Body, Part, ToolCall};

use super::proto::standard_base64;
use crate::seal::{self, Mark};

/// How every seal begins in a `thoughtSignature`: `tolmach1_`, which reads the same in both alphabets of base64.
pub const NEEDLE: &str = "dG9sbWFjaDFf";

/// What clients put on a call that has no signature.
const PLACEHOLDERS: [&str; 2] = ["skip_thought_signature_validator", "context_engineering_is_the_way_to_go"];

/// The signature for these parts of a turn, unless none has a replay.
pub fn close<'a>(parts: impl IntoIterator<Item = &'a Part>) -> Option<String> {
    let marks: Vec<_> = parts.into_iter().filter_map(|part| Mark::of(part, part.replay.as_ref())).collect();
    Some(BASE64_STANDARD.encode(seal::close(&marks)?))
}

/// The signature of a turn that has no replays. It says that Google didn't make the call.
pub fn unsigned() -> String {
    BASE64_STANDARD.encode(seal::UNSIGNED)
}

/// The marks of a signature, if it is a seal. They describe its whole turn in order. A damaged seal has none.
pub fn open(signature: &str) -> Option<Vec<Mark<'static>>> {
    signature.starts_with(NEEDLE).then(|| seal::open(&decode(signature).unwrap_or_default()))
}

pub fn is_placeholder(signature: &str) -> bool {
    let is_listed = |text: &str| PLACEHOLDERS.contains(&text);
    signature.is_empty() || is_listed(signature) || decode(signature).is_some_and(|text| is_listed(&text))
}

fn decode(signature: &str) -> Option<String> {
    String::from_utf8(BASE64_STANDARD_NO_PAD.decode(standard_base64(signature).trim_end_matches('=')).ok()?).ok()
}

/// The marks of one turn's seals.
#[derive(Default)]
pub struct Seals(Vec<Mark<'static>>);

impl Seals {
    /// A turn's last seal begins with the reasoning that its first one held.
    pub fn add(&mut self, marks: Vec<Mark<'static>>) {
        let is_repeated =
            |pair: &(&Mark, &Mark)| matches!(pair, (Mark::Reasoning(_, a), Mark::Reasoning(_, b)) if a == b);
        let repeated = self.0.iter().zip(&marks).take_while(is_repeated).count();
        self.0.extend(marks.into_iter().skip(repeated));
    }

    /// Makes the parts that a client kept into the turn as the provider gave it. What no mark describes comes last.
    pub fn restore(self, parts: &mut Vec<Part>) {
        if self.0.is_empty() {
            return;
        }
        let mut kept = Kept::new(mem::take(parts), &self.0);
        for mark in self.0 {
            match mark {
                Mark::Reasoning(text, replay) => {
                    parts.push(Part { replay: Some(replay), ..Body::Reasoning(text.into()).into() });
                }
                Mark::Text(length, replay) => match kept.text(length) {
                    Some(text) => parts.push(Part { replay, ..text.into() }),
                    None => parts.extend(kept.rest_of_text()),
                },
                Mark::Call(id, replay) => parts.extend(kept.call(&id).map(|call| Part { replay, ..call.into() })),
            }
        }
        parts.extend(kept.rest_of_text());
        parts.extend(kept.others);
        parts.extend(kept.calls.into_iter().flatten().map(Part::from));
        parts.retain(|part| !seal::is_blank(part));
    }
}

/// What a client kept of a turn.
#[derive(Default)]
struct Kept {
    text: String,
    text_taken: usize,
    /// Whether the text is as long as the marks say. If it was edited, its replays no longer hold.
    is_text_whole: bool,
    calls: Vec<Option<ToolCall>>,
    /// Where each call is, by the id that the provider gave it.
    places: HashMap<String, usize>,
    others: Vec<Part>,
}

impl Kept {
    fn new(parts: Vec<Part>, marks: &[Mark]) -> Self {
        let mut kept = Self::default();
        let has_reasoning = marks.iter().any(|mark| matches!(mark, Mark::Reasoning(..)));
        for part in parts {
            match part.body {
                Body::Text(text) => kept.text.push_str(&text),
                Body::ToolCall(call) => kept.calls.push(Some(call)),
                Body::Reasoning(_) if has_reasoning => {}
                _ => kept.others.push(part),
            }
        }
        let lengths =
            marks.iter().filter_map(|mark| if let Mark::Text(length, _) = mark { Some(*length) } else { None });
        kept.is_text_whole = lengths.fold(0, usize::saturating_add) == kept.text.len();

        let ids: Vec<&str> =
            marks.iter().filter_map(|mark| if let Mark::Call(id, _) = mark { Some(&**id) } else { None }).collect();
        // Some clients drop ids, or put their own in their place.
        if ids.len() == kept.calls.len() {
            kept.places.extend(ids.into_iter().map(str::to_owned).zip(0..));
        }
        kept.places.extend(kept.calls.iter().flatten().map(|call| call.id.clone()).zip(0..));
        kept
    }

    fn text(&mut self, length: usize) -> Option<String> {
        let text = self.text[self.text_taken..].get(..length).filter(|_| self.is_text_whole)?;
        self.text_taken += length;
        Some(text.into())
    }

    fn rest_of_text(&mut self) -> Option<Part> {
        let start = mem::replace(&mut self.text_taken, self.text.len());
        (start < self.text.len()).then(|| self.text[start..].into())
    }

    fn call(&mut self, id: &str) -> Option<ToolCall> {
        let mut call = self.calls[*self.places.get(id)?].take()?;
        if call.id.is_empty() {
            call.id = id.into();
        }
        Some(call)
    }
}
