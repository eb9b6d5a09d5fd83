//! Reading a vendor's JSON.

use std::{borrow::Cow, collections::BTreeMap, fmt, iter, ops::Deref};

use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, Visitor},
};

use super::{RawValue, mend};
use crate::{Error, Result, VendorError, error::shorten};

/// Reads a vendor's JSON. If it has another shape, the error is the vendor's own where the text holds one, and
/// `bad-response` otherwise. Half of a surrogate pair reads as U+FFFD, and `100.0` will do for an integer.
pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    read(text).map_err(|error| unreadable(text, &error))
}

/// Only text that fails is mended, so the rest costs nothing more.
pub(crate) fn read<'a, T: Deserialize<'a>>(mut text: &'a str) -> serde_json::Result<T> {
    loop {
        match serde_json::from_str(text) {
            Err(error) => text = mend::after(&error, text).ok_or(error)?,
            read => return read,
        }
    }
}

/// Reads the one field that matters of a vendor's object, and fails as [`parse`] does. It reads the value twice.
pub fn field<'a, T: Deserialize<'a>>(text: &'a str, name: &'static str) -> Result<T> {
    let fields: BTreeMap<String, &RawValue> = parse(text)?;
    let value = fields.get(name).ok_or_else(|| de::Error::missing_field(name));
    value.and_then(|value| read(value.get())).map_err(|error| unreadable(text, &error))
}

#[cold]
fn unreadable(text: &str, error: &serde_json::Error) -> Error {
    if let Some(reported) = VendorError::find(text) {
        return reported.into();
    }
    // The error quotes a string that is in the wrong place, which may be the whole body.
    let cause = error.to_string();
    let cause = match (cause.find('"'), cause.rfind('"')) {
        (Some(open), Some(close)) => [cause[..open].trim_end(), &cause[close + 1..]].concat(),
        _ => cause,
    };
    Error::bad_response(format!("the vendor's answer can't be read: {}", shorten(cause, 200)))
}

/// The names and values of an object, in order.
pub type Fields<'a> = Vec<(Str<'a>, &'a RawValue)>;

/// The fields of an object, or `None` for any other text.
pub fn fields(text: &str) -> Option<Fields<'_>> {
    serde_json::Deserializer::from_str(text).deserialize_map(FieldsVisitor).ok()
}

struct FieldsVisitor;

impl<'de> Visitor<'de> for FieldsVisitor {
    type Value = Fields<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

/// A value as a form or a query holds it: a string with no quotes, nothing for `null`, and the rest as JSON.
pub fn plain(value: &RawValue) -> Option<String> {
    read(value.get()).unwrap_or_else(|_| Some(value.get().into()))
}

/// For `#[serde(default, deserialize_with = "json::lenient")]` on an `Option`: a value of another type reads as
/// `None`. It suits details that must not fail an answer, and it reads the value twice.
pub fn lenient<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    Ok(read(<&RawValue>::deserialize(deserializer)?.get()).ok())
}

/// A string that borrows from the JSON text unless it has escapes, also inside an `Option` or a `Vec`, where a `Cow`
/// would copy. Half of a surrogate pair reads as U+FFFD. Its field needs `#[serde(borrow)]`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Str<'a>(pub Cow<'a, str>);

impl Deref for Str<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl From<Str<'_>> for String {
    fn from(text: Str<'_>) -> Self {
        text.0.into_owned()
    }
}

// Against `String`, this saves 3% of the fuel for a burst of tokens, and 31% for an event with 2 MB of base64.
impl<'de: 'a, 'a> Deserialize<'de> for Str<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(StrVisitor)
    }
}

struct StrVisitor;

impl<'de> Visitor<'de> for StrVisitor {
    type Value = Str<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
        Ok(Str(lossy(bytes)))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Ok(Str(lossy(bytes).into_owned().into()))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Str(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Str(text.to_owned().into()))
    }
}

/// As `String::from_utf8_lossy`, but sixteen bytes at a time. That saves 6% of the fuel for a burst of tokens, and 19%
/// for an answer of 100 KB in one event.
#[inline]
pub(crate) fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| replace_invalid(bytes).into(), Cow::Borrowed)
}

/// serde gives a lone surrogate as three bytes that are not UTF-8. They stand for one character, not three.
#[cold]
fn replace_invalid(mut bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    while let Some(at) = bytes.windows(3).position(|it| matches!(it, [0xed, 0xa0..=0xbf, 0x80..=0xbf])) {
        text.push_str(&String::from_utf8_lossy(&bytes[..at]));
        text.push(char::REPLACEMENT_CHARACTER);
        bytes = &bytes[at + 3..];
    }
    text + &String::from_utf8_lossy(bytes)
}
