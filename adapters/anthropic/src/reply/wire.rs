//! What the vendor sends.

use serde::Deserialize;
use tolmach_sdk::{
    Usage,
    json::{self, RawValue, Str},
};

/// Any event or block, for its type alone.
#[derive(Deserialize)]
pub struct Typed<'a> {
    #[serde(rename = "type", default, borrow)]
    pub kind: Str<'a>,
}

#[derive(Deserialize)]
pub struct MessageStart<'a> {
    #[serde(borrow)]
    pub message: Message<'a>,
}

#[derive(Deserialize)]
pub struct MessageDelta<'a> {
    #[serde(borrow, default)]
    pub delta: Message<'a>,
    pub usage: Option<Counts>,
}

/// A whole answer, or as much of one as an event gives.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct Message<'a> {
    pub id: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
    pub content: Option<Vec<&'a RawValue>>,
    pub stop_reason: Option<String>,
    pub stop_sequence: Option<String>,
    pub stop_details: Option<&'a RawValue>,
    pub container: Option<&'a RawValue>,
    pub usage: Option<Counts>,
}

#[derive(Default, Deserialize)]
pub struct Counts {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cache_read_input_tokens: Option<u64>,
    pub cache_creation_input_tokens: Option<u64>,
    #[serde(default, deserialize_with = "json::lenient")]
    cache_creation: Option<CacheWrites>,
    #[serde(default, deserialize_with = "json::lenient")]
    pub output_tokens_details: Option<OutputDetails>,
    #[serde(default, deserialize_with = "json::lenient")]
    iterations: Option<Vec<Counts>>,
    /// What an iteration was for.
    #[serde(rename = "type", default, deserialize_with = "json::lenient")]
    kind: Option<String>,
}

impl Counts {
    /// Takes in a later report, and gives the totals so far.
    pub fn update(&mut self, new: Self) -> Usage {
        self.input_tokens = new.input_tokens.or(self.input_tokens);
        self.cache_read_input_tokens = new.cache_read_input_tokens.or(self.cache_read_input_tokens);
        self.cache_creation_input_tokens = new.cache_creation_input_tokens.or(self.cache_creation_input_tokens);
        self.cache_creation = new.cache_creation.or(self.cache_creation);
        self.output_tokens = new.output_tokens.or(self.output_tokens);
        self.iterations = new.iterations.or(self.iterations.take());
        let input = Usage::beside_cache(
            self.total(|counts| counts.input_tokens),
            self.total(|counts| counts.cache_read_input_tokens),
            self.total(|counts| counts.cache_creation_input_tokens),
        );
        Usage {
            output_tokens: self.total(|counts| counts.output_tokens),
            reasoning_tokens: new.output_tokens_details.and_then(|details| details.thinking_tokens),
            ..input.with_cache_write_1h_tokens(self.total(|counts| counts.cache_creation?.ephemeral_1h_input_tokens))
        }
    }

    /// A compaction is billed, but the vendor leaves it out of the counts at the top.
    fn total(&self, count: fn(&Self) -> Option<u64>) -> Option<u64> {
        let compactions = self.iterations.iter().flatten().filter(|it| it.kind.as_deref() == Some("compaction"));
        compactions.chain([self]).filter_map(count).reduce(u64::saturating_add)
    }
}

#[derive(Clone, Copy, Deserialize)]
struct CacheWrites {
    ephemeral_1h_input_tokens: Option<u64>,
}

#[derive(Deserialize)]
pub struct OutputDetails {
    pub thinking_tokens: Option<u64>,
}

#[derive(Deserialize)]
pub struct BlockStart<'a> {
    pub index: u32,
    #[serde(borrow)]
    pub content_block: &'a RawValue,
}

#[derive(Deserialize)]
pub struct BlockDelta<D> {
    pub index: u32,
    pub delta: D,
}

#[derive(Deserialize)]
pub struct BlockStop {
    pub index: u32,
    /// The block is no part of the answer.
    pub incomplete: Option<bool>,
}

/// A block of text, of thinking or with a tool call.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct Block<'a> {
    #[serde(alias = "thinking")]
    pub text: Option<Str<'a>>,
    pub citations: Option<Vec<&'a RawValue>>,
    pub signature: Option<String>,
    pub data: Str<'a>,
    pub id: Option<Str<'a>>,
    pub name: Str<'a>,
    pub input: Option<&'a RawValue>,
    pub caller: Option<&'a RawValue>,
    pub toolset_name: Option<&'a RawValue>,
}

/// Nearly every event is one of these, so it borrows all that it has.
#[derive(Deserialize)]
pub struct Delta<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    #[serde(borrow)]
    pub text: Option<Str<'a>>,
    pub thinking: Option<Str<'a>>,
    pub partial_json: Option<Str<'a>>,
    pub signature: Option<Str<'a>>,
    pub citation: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
pub struct Citation {
    pub url: Option<String>,
    pub source: Option<String>,
    pub title: Option<String>,
    pub document_title: Option<String>,
    pub cited_text: Option<String>,
}
