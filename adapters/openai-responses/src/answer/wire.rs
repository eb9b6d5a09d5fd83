//! The shapes of an answer. Servers other than OpenAI's leave out much, so nearly every field is optional.

use serde::Deserialize;
use tolmach_sdk::json::{self, RawValue, Str};

/// Any event of a stream. What differs in type from one kind of event to another stays as text.
#[derive(Deserialize)]
pub struct Event<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Option<Str<'a>>,
    pub output_index: Option<u32>,
    pub item_id: Option<Str<'a>>,
    pub summary_index: Option<u32>,
    pub delta: Option<&'a RawValue>,
    pub logprobs: Option<&'a RawValue>,
    pub item: Option<&'a RawValue>,
    pub response: Option<&'a RawValue>,
    pub error: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct Response<'a> {
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
    pub status: Option<Str<'a>>,
    pub incomplete_details: Option<Incomplete>,
    pub output: Option<Vec<&'a RawValue>>,
    pub usage: Option<&'a RawValue>,
    pub error: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct Incomplete {
    pub reason: Option<String>,
}

/// What every item has.
#[derive(Deserialize)]
pub struct Head<'a> {
    #[serde(borrow, default, rename = "type")]
    pub kind: Str<'a>,
    pub id: Option<Str<'a>>,
}

#[derive(Deserialize)]
pub struct Message<'a> {
    #[serde(borrow)]
    pub content: Option<Vec<Piece<'a>>>,
    pub phase: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct Reasoning<'a> {
    #[serde(borrow)]
    pub summary: Option<Vec<Piece<'a>>>,
    pub content: Option<Vec<Piece<'a>>>,
    pub encrypted_content: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct Call<'a> {
    #[serde(borrow)]
    pub call_id: Option<Str<'a>>,
    pub name: Option<Str<'a>>,
    pub arguments: Option<Str<'a>>,
    pub namespace: Option<&'a RawValue>,
}

/// A part of a message, of a summary or of reasoning.
#[derive(Deserialize)]
pub struct Piece<'a> {
    #[serde(borrow)]
    pub text: Option<Str<'a>>,
    pub refusal: Option<Str<'a>>,
    pub annotations: Option<Vec<&'a RawValue>>,
    pub logprobs: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Annotation {
    pub url: Option<String>,
    #[serde(deserialize_with = "json::lenient")]
    pub title: Option<String>,
    pub filename: Option<String>,
    /// In characters of its piece of the message.
    #[serde(deserialize_with = "json::lenient")]
    pub start_index: Option<u32>,
    #[serde(deserialize_with = "json::lenient")]
    pub end_index: Option<u32>,
}
