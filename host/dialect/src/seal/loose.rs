//! Finds the texts and calls that seals belong to.
//!
//! Such a seal is a block of its own that follows its part. Clients move those blocks, and split and merge messages, so
//! a seal is matched by what it says of its part. Its place only decides between equals.

use std::{
    collections::BTreeSet,
    ops::{Range, RangeBounds},
};

use tolmach_core::{Body, Message, Part, Replay, Role};

use crate::{
    call::Target,
    seal::{self, Mark},
};

/// The number of a message, and of a part in it.
type Place = (usize, usize);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Call(String),
    /// The length in bytes, and the digest if it is to match too.
    Text(usize, Option<u32>),
    AnyText,
}

struct Seal {
    key: Key,
    /// The part that follows it.
    place: Place,
    replay: Replay,
}

/// The seals of a conversation's texts and calls, in their order.
#[derive(Default)]
pub struct LooseSeals(Vec<Seal>);

impl LooseSeals {
    /// Takes in a reasoning block that ends `parts`, which are those of the message of this number.
    pub fn read(&mut self, text: String, signature: &str, message: usize, parts: &mut Vec<Part>) {
        match seal::open(signature).pop() {
            Some(Mark::Reasoning(_, replay)) => {
                parts.push(Part { replay: Some(replay), ..Body::Reasoning(text).into() });
            }
            // An empty text has no block of its own.
            Some(Mark::Text(0, replay)) => parts.push(Part { replay, ..Part::from("") }),
            Some(mark) => self.push(mark, seal::digest_in(signature), message, parts.len()),
            None => parts.extend((!text.is_empty()).then(|| Body::Reasoning(text).into())),
        }
    }

    fn push(&mut self, mark: Mark, digest: Option<u32>, message: usize, part: usize) {
        let (key, replay) = match mark {
            Mark::Text(length, Some(replay)) => (Key::Text(length, digest), replay),
            Mark::Call(id, Some(replay)) => (Key::Call(id.into_owned()), replay),
            _ => return,
        };
        self.0.push(Seal { key, place: (message, part), replay });
    }

    /// Gives each part its replay.
    pub fn attach(self, messages: &mut [Message], target: &mut Target) {
        let mut seals = self.0;
        if seals.is_empty() {
            return;
        }
        split_joined_texts(&mut seals, messages);
        let turns = turns(messages);
        let turn = |seal: &Seal| turns[seal.place.0].clone();
        let everywhere = 0..messages.len();
        let mut unsigned = Unsigned::new(messages);
        seals.retain(|seal| !unsigned.sign(seal, &seal.key, turn(seal)));
        // The client has put each result right behind its call. A length alone would fit too many texts.
        seals.retain(|seal| {
            matches!(seal.key, Key::Text(_, None)) || !unsigned.sign(seal, &seal.key, everywhere.clone())
        });
        // The client has trimmed or edited the text.
        seals.retain(|seal| matches!(seal.key, Key::Call(_)) || !unsigned.sign(seal, &Key::AnyText, turn(seal)));
        if !seals.is_empty() {
            target.warn("dropped-history", "a signature was left out: its text or call is not in the history".into());
        }
    }
}

/// The assistant's texts and calls that have no replay yet.
struct Unsigned<'a> {
    messages: &'a mut [Message],
    places: BTreeSet<(Key, Place)>,
}

impl<'a> Unsigned<'a> {
    fn new(messages: &'a mut [Message]) -> Self {
        let mut places = BTreeSet::new();
        for (number, message) in messages.iter().enumerate().filter(|(_, message)| message.role == Role::Assistant) {
            for (index, part) in message.parts.iter().enumerate().filter(|(_, part)| part.replay.is_none()) {
                places.extend(keys(part).into_iter().map(|key| (key, (number, index))));
            }
        }
        Self { messages, places }
    }

    /// Signs the nearest part with this key in these messages, looking back first. Gives whether there was one.
    fn sign(&mut self, seal: &Seal, key: &Key, messages: Range<usize>) -> bool {
        let at = |place| (key.clone(), place);
        let before = self.within(at((messages.start, 0))..at(seal.place)).next_back();
        let after = || self.within(at(seal.place)..at((messages.end, 0))).next();
        let Some(place) = before.or_else(after) else { return false };
        let part = &mut self.messages[place.0].parts[place.1];
        part.replay = Some(seal.replay.clone());
        for key in keys(part) {
            self.places.remove(&(key, place));
        }
        true
    }

    fn within(&self, range: impl RangeBounds<(Key, Place)>) -> impl DoubleEndedIterator<Item = Place> {
        self.places.range(range).map(|(_, place)| *place)
    }
}

fn keys(part: &Part) -> Vec<Key> {
    match &part.body {
        Body::ToolCall(call) => vec![Key::Call(call.id.clone())],
        Body::Text(text) if !text.is_empty() => {
            vec![Key::Text(text.len(), Some(seal::digest(text))), Key::Text(text.len(), None), Key::AnyText]
        }
        _ => Vec::new(),
    }
}

/// For each message, the run of messages of one role that it is in.
fn turns(messages: &[Message]) -> Vec<Range<usize>> {
    let mut turns = Vec::with_capacity(messages.len());
    for run in messages.chunk_by(|one, next| one.role == next.role) {
        let turn = turns.len()..turns.len() + run.len();
        turns.resize(turn.end, turn);
    }
    turns
}

/// Where a client has joined a message's signed texts into one, parts them again and signs them.
fn split_joined_texts(seals: &mut Vec<Seal>, messages: &mut [Message]) {
    let mut split = BTreeSet::new();
    for group in seals.chunk_by(|one, next| one.place.0 == next.place.0).filter(|group| group.len() > 1) {
        let number = group[0].place.0;
        let parts = &mut messages[number].parts;
        let mut texts =
            parts.iter().enumerate().filter(|(_, part)| matches!(&part.body, Body::Text(text) if !text.is_empty()));
        let (Some((index, joined)), None) = (texts.next(), texts.next()) else { continue };
        if let Some(pieces) = pieces(joined, group) {
            parts.splice(index..=index, pieces);
            split.insert(number);
        }
    }
    seals.retain(|seal| matches!(seal.key, Key::Call(_)) || !split.contains(&seal.place.0));
}

/// The texts that these seals were made for, if they make up the whole of `joined`.
fn pieces(joined: &Part, seals: &[Seal]) -> Option<Vec<Part>> {
    let Body::Text(text) = &joined.body else { return None };
    let mut rest = text.as_str();
    let mut pieces = Vec::new();
    for seal in seals {
        let Key::Text(length, _) = seal.key else { continue };
        let (piece, after) = rest.split_at_checked(length)?;
        pieces.push(Part { replay: Some(seal.replay.clone()), ..piece.into() });
        rest = after;
    }
    let last = pieces.last_mut()?;
    last.cache = joined.cache;
    last.citations.clone_from(&joined.citations);
    rest.is_empty().then_some(pieces)
}
