//! Tool-call ids that a vendor would reject.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{DefaultHasher, Hash, Hasher},
};

use crate::{Body, Part, TextRequest};

/// The length of a new id. Nine letters and digits suit every known vendor.
pub(super) const NEW_LENGTH: usize = 9;

/// The tool-call ids that a vendor accepts. It must accept nine letters and digits.
#[derive(Clone, Copy, Debug)]
pub struct CallIds {
    /// The least length.
    pub min_length: usize,
    /// The greatest length.
    pub max_length: usize,
    /// What may appear besides ASCII letters and digits. `None` allows anything.
    pub punctuation: Option<&'static str>,
    /// Whether an id may appear on only one call of the conversation.
    pub unique: bool,
}

impl CallIds {
    /// Any id but an empty one.
    pub const ANY: Self = Self { min_length: 1, max_length: usize::MAX, punctuation: None, unique: false };

    /// Whether an id has the right length and characters.
    pub fn accepts(&self, id: &str) -> bool {
        let allowed = |marks: &str| id.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
        (self.min_length..=self.max_length).contains(&id.len()) && self.punctuation.is_none_or(allowed)
    }
}

impl TextRequest {
    /// Replaces the call ids that the vendor would reject, alike in calls and results.
    ///
    /// A new id follows from the old one and those before it, so a growing conversation keeps its cached prefix. It never
    /// equals another id: where two would meet, the later one gives way. A call that carries a replay came from this vendor, and keeps its id.
    pub fn rewrite_call_ids(&mut self, rule: CallIds) {
        let parts = || self.messages.iter().flat_map(|message| &message.parts);
        let mut seen = BTreeSet::new();
        let fine =
            |part| id_of(part).is_none_or(|(id, call)| rule.accepts(id) && (!rule.unique || !call || seen.insert(id)));
        if parts().all(fine) {
            return;
        }
        let mut taken = BTreeSet::new();
        // For each old id: how many calls have had it, and what the latest of them is called now.
        let mut current = BTreeMap::<String, (u32, String)>::new();
        for part in self.messages.iter_mut().flat_map(|message| &mut message.parts) {
            let (id, is_call) = match &mut part.body {
                Body::ToolCall(call) => (&mut call.id, true),
                Body::ToolResult(result) => (&mut result.call_id, false),
                _ => continue,
            };
            let (uses, new) = current.entry(id.clone()).or_default();
            if *uses == 0 || (is_call && rule.unique) {
                let is_legal = rule.accepts(id) || (is_call && part.replay.is_some());
                let keep = *uses == 0 && is_legal && taken.insert(id.clone());
                *new = if keep { id.clone() } else { fresh("", id, *uses, &mut taken) };
                *uses += 1;
            }
            id.clone_from(new);
        }
    }
}

/// The id that a part names, and whether the part is the call.
fn id_of(part: &Part) -> Option<(&str, bool)> {
    match &part.body {
        Body::ToolCall(call) => Some((&call.id, true)),
        Body::ToolResult(result) => Some((&result.call_id, false)),
        _ => None,
    }
}

/// A stem and a hash of the old word, which together are not yet taken.
pub(super) fn fresh(stem: &str, old: &str, uses: u32, taken: &mut BTreeSet<String>) -> String {
    const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    let mut hasher = DefaultHasher::new();
    loop {
        (old, uses).hash(&mut hasher);
        let places = std::iter::successors(Some(hasher.finish()), |rest| Some(rest / 62));
        let hash = places.take(NEW_LENGTH).map(|rest| char::from(DIGITS[(rest % 62) as usize]));
        let id: String = stem.chars().chain(hash).collect();
        if taken.insert(id.clone()) {
            return id;
        }
    }
}
