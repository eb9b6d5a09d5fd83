//! Carries replays through clients that know nothing of them, so that the server keeps no state.
//!
//! A seal is an opaque text for a field that clients send back unread. It is neither secret nor signed: the vendor
//! checks its own signature, and the host sends that to no one else.

mod loose;

use std::borrow::Cow;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
pub use loose::LooseSeals;
use serde::{Deserialize, Serialize};
use tolmach_core::{Body, Part, Replay};

/// Clients store seals with their conversations, so another format needs another prefix.
pub const PREFIX: &str = "tolmach1_";

/// The seal of reasoning that nobody signed. It has no marks, and tells the reasoning apart from what the client's own
/// vendor wrote, which would refuse it.
pub const UNSIGNED: &str = "tolmach1_W10";

/// Stands between a call's own id and its seal.
const IN_ID: &str = "__tolmach1_";

/// Stands between the marks of a text's own seal and the text's digest, which a stored seal may lack.
const BEFORE_DIGEST: char = '.';

/// One part of a turn: enough to find it again, and its replay.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark<'a> {
    /// The text is here only if the client may not send it back.
    Reasoning(Cow<'a, str>, Replay),
    /// The length in bytes.
    Text(usize, Option<Replay>),
    /// The call's id.
    Call(Cow<'a, str>, Option<Replay>),
}

impl<'a> Mark<'a> {
    pub fn of(part: &'a Part, replay: Option<&Replay>) -> Option<Self> {
        match &part.body {
            Body::Reasoning(text) => Some(Self::Reasoning(text.into(), replay?.clone())),
            Body::Text(text) => Some(Self::Text(text.len(), replay.cloned())),
            Body::ToolCall(call) => Some(Self::Call(call.id.as_str().into(), replay.cloned())),
            _ => None,
        }
    }
}

/// Seals marks, unless none has a replay.
pub fn close(marks: &[Mark]) -> Option<String> {
    marks.iter().find(|mark| !matches!(mark, Mark::Text(_, None) | Mark::Call(_, None)))?;
    Some(encode(marks))
}

pub fn encode(marks: &[Mark]) -> String {
    let mut seal = PREFIX.to_owned();
    BASE64_URL_SAFE_NO_PAD.encode_string(crate::write::to_vec(&marks), &mut seal);
    seal
}

/// Whether a signature is a vendor's own, given to a client that called it directly.
pub fn is_foreign(signature: &str) -> bool {
    !signature.is_empty() && !signature.starts_with(PREFIX)
}

/// Another issuer's signature, like a damaged seal, has no marks.
pub fn open(seal: &str) -> Vec<Mark<'static>> {
    seal.strip_prefix(PREFIX).and_then(decode).unwrap_or_default()
}

/// A call's id with marks in it. It stays within the characters that vendors allow in ids.
pub fn into_id<'a>(id: &'a str, marks: &[Mark]) -> Cow<'a, str> {
    close(marks).map_or(id.into(), |seal| format!("{id}__{seal}").into())
}

/// A call's own id.
pub fn bare_id(id: &str) -> &str {
    id.rsplit_once(IN_ID).map_or(id, |(bare, _)| bare)
}

pub fn from_id(id: &str) -> Vec<Mark<'static>> {
    id.rsplit_once(IN_ID).and_then(|(_, seal)| decode(seal)).unwrap_or_default()
}

/// The seal of one part, in a dialect that keeps parts apart. It travels in a reasoning block: the part's own, or
/// else an empty one that follows it.
pub fn of_part(part: &Part) -> Option<String> {
    match (&part.body, &part.replay) {
        (Body::Reasoning(_), None) => Some(UNSIGNED.into()),
        (Body::Reasoning(_), Some(replay)) => close(&[Mark::Reasoning("".into(), replay.clone())]),
        (Body::Text(text), Some(replay)) if !text.is_empty() => {
            let marks = encode(&[Mark::Text(text.len(), Some(replay.clone()))]);
            Some(format!("{marks}{BEFORE_DIGEST}{:08x}", digest(text)))
        }
        (_, replay) => close(&[Mark::of(part, Some(replay.as_ref()?))?]),
    }
}

/// Tells a text from others of its length. It is 32-bit FNV-1a, and is in stored seals, so it never changes.
pub fn digest(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// The [`digest`] of the text that a seal from [`of_part`] was made for.
pub fn digest_in(seal: &str) -> Option<u32> {
    u32::from_str_radix(seal.split_once(BEFORE_DIGEST)?.1, 16).ok()
}

/// The seal of a part that needs an empty reasoning block to carry it.
pub fn beside(part: &Part) -> Option<String> {
    if let Body::Reasoning(_) = part.body { None } else { of_part(part) }
}

/// Whether a part of the model's says nothing. Vendors refuse those.
pub fn is_blank(part: &Part) -> bool {
    part.replay.is_none() && matches!(&part.body, Body::Text(text) if text.is_empty())
}

fn decode(seal: &str) -> Option<Vec<Mark<'static>>> {
    let marks = seal.split_once(BEFORE_DIGEST).map_or(seal, |(marks, _)| marks);
    crate::read::body(&BASE64_URL_SAFE_NO_PAD.decode(marks).ok()?).ok()
}
