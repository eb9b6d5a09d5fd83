//! A chunk or a whole reply, as any server sends it. What is rare stays raw until it shows up.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{
        self, IgnoredAny, MapAccess, SeqAccess, Visitor,
        value::{BorrowedBytesDeserializer, BytesDeserializer, SeqAccessDeserializer},
    },
};
use tolmach_sdk::json::{self, RawValue, Str};

use super::replay::Detail;

#[derive(Deserialize)]
pub struct Chunk<'a> {
    #[serde(borrow)]
    pub id: Option<&'a RawValue>,
    pub model: Option<&'a RawValue>,
    pub choices: Option<Vec<Choice<'a>>>,
    pub usage: Option<&'a RawValue>,
    pub error: Option<&'a RawValue>,
    #[serde(default, deserialize_with = "json::lenient")]
    pub x_groq: Option<Box<Groq<'a>>>,
    /// Perplexity repeats these two in every chunk.
    pub citations: Option<&'a RawValue>,
    pub search_results: Option<&'a RawValue>,
}

impl Chunk<'_> {
    /// Whether it says nothing else, but for its id and its model.
    pub fn has_only_choices(&self) -> bool {
        let Self { id: _, model: _, choices: _, usage, error, x_groq, citations, search_results } = self;
        usage.is_none() && error.is_none() && x_groq.is_none() && citations.is_none() && search_results.is_none()
    }
}

#[derive(Deserialize)]
pub struct Groq<'a> {
    #[serde(borrow)]
    pub usage: Option<&'a RawValue>,
    pub error: Option<Str<'a>>,
}

#[derive(Deserialize)]
pub struct Choice<'a> {
    #[serde(borrow)]
    pub delta: Option<Delta<'a>>,
    pub message: Option<Delta<'a>>,
    pub finish_reason: Option<Str<'a>>,
    pub logprobs: Option<&'a RawValue>,
    /// vLLM's stop sequence, or a token's number.
    pub stop_reason: Option<&'a RawValue>,
    pub error: Option<&'a RawValue>,
    /// Where Moonshot puts it.
    pub usage: Option<&'a RawValue>,
}

/// Most deltas have only content, and should not pay for moving the rest about.
#[derive(Default)]
pub struct Delta<'a> {
    pub content: Option<Content<'a>>,
    pub more: Option<Box<More<'a>>>,
}

/// Defines the struct, and how a delta's field of the same name gets into it.
macro_rules! more {
    ($($name:ident: $type:ty,)*) => {
        #[derive(Default)]
        pub struct More<'a> {
            $(pub $name: Option<$type>,)*
        }

        impl<'a> Delta<'a> {
            #[inline(never)]
            fn read_more<'de: 'a, A: MapAccess<'de>>(&mut self, name: &str, map: &mut A) -> Result<(), A::Error> {
                match name {
                    $(stringify!($name) => {
                        if let Some(value) = map.next_value()? {
                            self.more.get_or_insert_default().$name = Some(value);
                        }
                    })*
                    _ => _ = map.next_value::<IgnoredAny>()?,
                }
                Ok(())
            }
        }
    };
}

more! {
    refusal: Str<'a>,
    reasoning_content: Str<'a>,
    reasoning: Str<'a>,
    reasoning_details: Vec<Detail>,
    tool_calls: Vec<Call<'a>>,
    function_call: Function<'a>,
    extra_content: &'a RawValue,
    annotations: &'a RawValue,
    images: Vec<ContentPart<'a>>,
    audio: Audio<'a>,
    executed_tools: Vec<&'a RawValue>,
}

impl<'de: 'a, 'a> Deserialize<'de> for Delta<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(DeltaVisitor)
    }
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

struct DeltaVisitor;

impl<'de> Visitor<'de> for DeltaVisitor {
    type Value = Delta<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut delta = Delta::default();
        while let Some(Name(name)) = map.next_key()? {
            match &*name {
                "content" => delta.content = map.next_value()?,
                name => delta.read_more(name, &mut map)?,
            }
        }
        Ok(delta)
    }
}

#[derive(Default, Deserialize)]
pub struct Call<'a> {
    pub index: Option<i64>,
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    pub function: Option<Function<'a>>,
    pub custom: Option<Function<'a>>,
    pub extra_content: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
pub struct Function<'a> {
    #[serde(borrow)]
    pub name: Option<Str<'a>>,
    /// A string, or from some servers the object itself.
    #[serde(alias = "input")]
    pub arguments: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct Audio<'a> {
    #[serde(borrow)]
    pub data: Option<Str<'a>>,
    pub transcript: Option<Str<'a>>,
}

#[derive(Default, Deserialize)]
pub struct ContentPart<'a> {
    #[serde(borrow, default, rename = "type")]
    pub kind: Str<'a>,
    pub text: Option<Str<'a>>,
    pub refusal: Option<Str<'a>>,
    pub thinking: Option<Content<'a>>,
    pub signature: Option<Str<'a>>,
    pub image_url: Option<Source<'a>>,
}

/// A picture, a search result, or what an annotation cites.
#[derive(Default, Deserialize)]
pub struct Source<'a> {
    #[serde(borrow)]
    pub url: Option<Str<'a>>,
    pub title: Option<Str<'a>>,
    #[serde(alias = "snippet")]
    pub content: Option<Str<'a>>,
    /// In characters of the message.
    #[serde(default, deserialize_with = "json::lenient")]
    pub start_index: Option<u32>,
    #[serde(default, deserialize_with = "json::lenient")]
    pub end_index: Option<u32>,
}

#[derive(Deserialize)]
pub struct Annotation<'a> {
    #[serde(borrow)]
    pub url_citation: Option<Source<'a>>,
}

pub enum Content<'a> {
    Text(Str<'a>),
    Parts(Vec<&'a RawValue>),
}

// `untagged` would buffer each token and copy it.
impl<'de: 'a, 'a> Deserialize<'de> for Content<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(ContentVisitor)
    }
}

struct ContentVisitor;

impl<'de> Visitor<'de> for ContentVisitor {
    type Value = Content<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string or a list of parts")
    }

    fn visit_borrowed_bytes<E: de::Error>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
        Str::deserialize(BorrowedBytesDeserializer::new(bytes)).map(Content::Text)
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Str::deserialize(BytesDeserializer::new(bytes)).map(Content::Text)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, parts: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(parts)).map(Content::Parts)
    }
}
