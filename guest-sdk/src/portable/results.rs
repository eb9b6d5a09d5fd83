//! What only some vendors say of an answer.

use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize};

/// What OpenAI writes for a token that can't be chosen, since JSON has no infinity.
const IMPOSSIBLE: f64 = -9999.0;

/// A token of the answer. It reads and writes as an item of Chat's `logprobs.content`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Logprob {
    /// Its text.
    pub token: String,
    /// The natural logarithm of its probability.
    #[serde(deserialize_with = "or_impossible")]
    pub logprob: f64,
    /// Its bytes, which may be part of a character.
    pub bytes: Option<Vec<u8>>,
    /// The likeliest tokens in its place, the likeliest first.
    #[serde(default, deserialize_with = "or_empty")]
    pub top_logprobs: Vec<TopLogprob>,
}

/// A token that might have been chosen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TopLogprob {
    /// Its text.
    pub token: String,
    /// The natural logarithm of its probability.
    #[serde(deserialize_with = "or_impossible")]
    pub logprob: f64,
    /// Its bytes, which may be part of a character.
    pub bytes: Option<Vec<u8>>,
}

fn or_impossible<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or(IMPOSSIBLE))
}

fn or_empty<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<TopLogprob>, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// A stretch of one block's text, counted in Unicode characters from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Span {
    /// Its first character.
    pub start: u32,
    /// The character after its last.
    pub end: u32,
}

impl Span {
    /// The whole of a text.
    pub fn all_of(text: &str) -> Self {
        Self { start: 0, end: text.chars().count().try_into().unwrap_or(u32::MAX) }
    }

    /// The stretch of a text that these bytes of it are, unless they split a character or lie outside it.
    pub fn of_bytes(text: &str, bytes: Range<usize>) -> Option<Self> {
        let before = Self::all_of(text.get(..bytes.start)?);
        Some(Self::all_of(text.get(bytes)?).after(before.end))
    }

    /// The same stretch, once this many characters have been put before its text.
    #[must_use]
    pub fn after(self, characters: u32) -> Self {
        Self { start: self.start.saturating_add(characters), end: self.end.saturating_add(characters) }
    }

    /// That stretch of a text, unless the text is too short.
    pub fn of(self, text: &str) -> Option<&str> {
        let byte = |place: u32| text.char_indices().map(|(byte, _)| byte).chain([text.len()]).nth(place as usize);
        text.get(byte(self.start)?..byte(self.end)?)
    }
}

/// A word of a recording.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Word {
    /// When it begins.
    pub start_seconds: f64,
    /// When it ends.
    pub end_seconds: f64,
    /// What is said.
    pub text: String,
    /// Who says it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speaker: Option<String>,
}
