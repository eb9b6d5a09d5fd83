//! Strings, and values that may be strings.

use std::{borrow::Cow, fmt, marker::PhantomData, ops::Deref};

use serde::{
    Deserialize, Deserializer,
    de::{
        MapAccess, SeqAccess, Visitor,
        value::{MapAccessDeserializer, SeqAccessDeserializer},
    },
};
use tolmach_core::{Part, Result};

/// A string that is only looked at, so it is borrowed unless it has escapes.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// A string, or an array or object. Unlike an untagged enum, it reads its input once.
pub enum TextOr<T> {
    Text(String),
    Other(T),
}

impl<T> TextOr<Vec<T>> {
    /// Reads content: the one string as a text, or else each item.
    pub fn into_parts(self, read: impl FnMut(T) -> Result<Part>) -> Result<Vec<Part>> {
        match self {
            Self::Text(text) => Ok(vec![text.into()]),
            Self::Other(items) => items.into_iter().map(read).collect(),
        }
    }
}

impl TextOr<Vec<String>> {
    pub fn into_vec(self) -> Vec<String> {
        match self {
            Self::Text(one) => vec![one],
            Self::Other(many) => many,
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for TextOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Either(PhantomData))
    }
}

struct Either<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
    type Value = TextOr<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string, an array or an object")
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(TextOr::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        T::deserialize(SeqAccessDeserializer::new(items)).map(TextOr::Other)
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(fields)).map(TextOr::Other)
    }
}
