//! The JSON of an answer.

use serde::Deserialize;
use tolmach_sdk::json::{RawValue, Str};

/// An answer that is not streamed.
#[derive(Deserialize)]
pub struct Whole<'a> {
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    pub message: WholeMessage<'a>,
    pub finish_reason: Str<'a>,
    pub usage: Option<&'a RawValue>,
    pub logprobs: Option<Vec<Logprobs>>,
}

#[derive(Deserialize)]
pub struct WholeMessage<'a> {
    #[serde(borrow)]
    pub content: Option<Vec<Content<'a>>>,
    pub tool_plan: Option<Str<'a>>,
    pub tool_calls: Option<Vec<Call<'a>>>,
    pub citations: Option<Vec<&'a RawValue>>,
}

/// One event of a stream. Its type decides the shape of its `delta`.
#[derive(Deserialize)]
pub struct StreamEvent<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Str<'a>,
    pub id: Option<Str<'a>>,
    pub index: Option<u32>,
    pub delta: Option<&'a RawValue>,
    pub logprobs: Option<Logprobs>,
}

#[derive(Deserialize)]
pub struct Delta<'a> {
    #[serde(borrow)]
    pub message: DeltaMessage<'a>,
}

/// Where a whole message has lists, this has one item.
#[derive(Deserialize)]
pub struct DeltaMessage<'a> {
    #[serde(borrow)]
    pub content: Option<Content<'a>>,
    pub tool_plan: Option<Str<'a>>,
    pub tool_calls: Option<Call<'a>>,
    pub citations: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct End<'a> {
    #[serde(borrow)]
    pub finish_reason: Option<Str<'a>>,
    pub error: Option<Str<'a>>,
    pub usage: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct Content<'a> {
    #[serde(borrow)]
    pub text: Option<Str<'a>>,
    pub thinking: Option<Str<'a>>,
}

#[derive(Deserialize)]
pub struct Call<'a> {
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    pub function: CallFunction<'a>,
}

#[derive(Deserialize)]
pub struct CallFunction<'a> {
    #[serde(borrow)]
    pub name: Option<Str<'a>>,
    pub arguments: Option<Str<'a>>,
}

#[derive(Deserialize)]
pub struct Cited<'a> {
    pub start: Option<u32>,
    pub end: Option<u32>,
    #[serde(borrow)]
    pub sources: Option<Vec<&'a RawValue>>,
    pub content_index: Option<u32>,
    #[serde(rename = "type")]
    pub kind: Option<Str<'a>>,
}

#[derive(Default, Deserialize)]
pub struct Source {
    #[serde(alias = "tool_output")]
    pub document: Option<Document>,
}

/// A document's fields are the caller's own. These are the usual ones.
#[derive(Default, Deserialize)]
pub struct Document {
    #[serde(default, deserialize_with = "tolmach_sdk::json::lenient")]
    pub title: Option<String>,
    #[serde(default, deserialize_with = "tolmach_sdk::json::lenient")]
    pub url: Option<String>,
}

/// The tokens that spell one piece of text.
#[derive(Deserialize)]
pub struct Logprobs {
    pub text: Option<String>,
    pub logprobs: Option<Vec<f64>>,
}
