//! What the vendor sends. A block of a whole answer, a block's start and a delta have much the same shape.

use serde::Deserialize;
use tolmach_sdk::json::{self, RawValue, Str};

/// A whole answer, or the event `messageStop` or `metadata`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary<'a> {
    #[serde(borrow)]
    pub output: Option<Output<'a>>,
    pub stop_reason: Option<Str<'a>>,
    pub usage: Option<Counts>,
}

#[derive(Deserialize)]
pub struct Output<'a> {
    #[serde(borrow)]
    pub message: Option<Content<'a>>,
}

#[derive(Deserialize)]
pub struct Content<'a> {
    #[serde(borrow, default)]
    pub content: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cache_read_input_tokens: Option<u64>,
    pub cache_write_input_tokens: Option<u64>,
    #[serde(default, deserialize_with = "json::lenient")]
    cache_details: Option<Vec<CacheWrite>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CacheWrite {
    input_tokens: u64,
    ttl: String,
}

impl Counts {
    pub fn written_for_an_hour(&self) -> Option<u64> {
        self.cache_details.iter().flatten().find(|write| write.ttl == "1h").map(|write| write.input_tokens)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BlockEvent<'a> {
    #[serde(default)]
    pub content_block_index: u32,
    #[serde(borrow, alias = "start")]
    pub delta: Option<Piece<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Piece<'a> {
    #[serde(borrow)]
    pub text: Option<Str<'a>>,
    pub reasoning_content: Option<Reasoning<'a>>,
    pub tool_use: Option<ToolUse<'a>>,
    /// An object at a block's start, and a list of its content in a delta.
    pub tool_result: Option<&'a RawValue>,
    pub citation: Option<&'a RawValue>,
    pub citations_content: Option<Cited<'a>>,
    pub image: Option<Image<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reasoning<'a> {
    #[serde(borrow)]
    pub text: Option<Str<'a>>,
    pub signature: Option<Str<'a>>,
    pub redacted_content: Option<Str<'a>>,
    /// A whole answer has the first two in here.
    pub reasoning_text: Option<Box<Reasoning<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolUse<'a> {
    #[serde(borrow)]
    pub tool_use_id: Option<Str<'a>>,
    pub name: Option<Str<'a>>,
    #[serde(rename = "type")]
    pub kind: Option<Str<'a>>,
    /// The arguments in a whole answer, and a string with some of their text in a delta.
    pub input: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct Cited<'a> {
    #[serde(default)]
    pub content: Vec<Words>,
    #[serde(borrow, default)]
    pub citations: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct Words {
    #[serde(default)]
    pub text: String,
}

#[derive(Deserialize)]
pub struct Image<'a> {
    #[serde(borrow)]
    pub format: Option<Str<'a>>,
    pub source: Option<ImageSource<'a>>,
}

#[derive(Deserialize)]
pub struct ImageSource<'a> {
    #[serde(borrow)]
    pub bytes: Option<Str<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Citation {
    pub title: Option<String>,
    pub source: Option<String>,
    pub source_content: Vec<Words>,
    pub location: Location,
}

#[derive(Default, Deserialize)]
pub struct Location {
    pub web: Option<Web>,
}

#[derive(Deserialize)]
pub struct Web {
    pub url: Option<String>,
}

impl ToolUse<'_> {
    pub fn is_vendors(&self) -> bool {
        self.kind.as_deref() == Some("server_tool_use")
    }
}
