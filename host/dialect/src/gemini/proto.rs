//! JSON as Google reads it: a field has two spellings, one value may stand for a list, and base64 has two alphabets.

use std::{borrow::Cow, fmt, marker::PhantomData};

use memchr::memchr2;
use serde::{
    Deserialize, Deserializer,
    de::{
        self, MapAccess, SeqAccess, Visitor,
        value::{MapAccessDeserializer, SeqAccessDeserializer, StrDeserializer},
    },
};
use serde_json::value::RawValue;
use tolmach_core::{Json, Result};

use crate::read::{Fields, Text, keep, required};

/// Takes fields by their names in camelCase, whether they were written so or in snake_case.
pub trait Proto<'a> {
    fn field<T: Deserialize<'a>>(&mut self, name: &str) -> Result<Option<T>>;

    fn required<T: Deserialize<'a>>(&mut self, name: &str) -> Result<T> {
        required(self.field(name)?, name)
    }

    fn list<T: Deserialize<'a>>(&mut self, name: &str) -> Result<Vec<T>> {
        Ok(self.field::<List<T>>(name)?.map_or_else(Vec::new, |list| list.0))
    }

    fn json(&mut self, name: &str) -> Result<Option<Json>> {
        self.field::<&RawValue>(name)?.map(keep).transpose()
    }

    /// The name of an enum's value, in capitals. One that means "not set" counts as absent.
    fn variant(&mut self, name: &str) -> Result<Option<String>> {
        let variant = self.field::<Text>(name)?.map(|variant| variant.to_ascii_uppercase());
        Ok(variant.filter(|variant| !variant.ends_with("_UNSPECIFIED")))
    }
}

impl<'a> Proto<'a> for Fields<'a> {
    fn field<T: Deserialize<'a>>(&mut self, name: &str) -> Result<Option<T>> {
        let is_snake_case = |given: &&str| given.contains('_') && camel_case(given).eq(name.chars());
        let snake_case = self.unread().map(|(given, _)| given).find(is_snake_case).map(str::to_owned);
        self.take(snake_case.as_deref().unwrap_or(name))
    }
}

pub fn camel_case(name: &str) -> impl Iterator<Item = char> {
    name.split('_').enumerate().flat_map(|(place, word)| {
        let mut letters = word.chars();
        let first = letters.next().map(|letter| if place == 0 { letter } else { letter.to_ascii_uppercase() });
        first.into_iter().chain(letters)
    })
}

/// Python's SDK writes bytes in the alphabet for URLs, and the others in the standard one.
pub fn standard_base64(data: &str) -> Cow<'_, str> {
    match memchr2(b'-', b'_', data.as_bytes()) {
        Some(_) => data.replace('-', "+").replace('_', "/").into(),
        None => data.into(),
    }
}

/// An array, or a string or an object that stands for an array of one.
pub struct List<T>(pub Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrMany(PhantomData)).map(Self)
    }
}

struct OneOrMany<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for OneOrMany<T> {
    type Value = Vec<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
        Ok(vec![T::deserialize(StrDeserializer::new(text))?])
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Vec<T>, A::Error> {
        Ok(vec![T::deserialize(MapAccessDeserializer::new(fields))?])
    }
}
