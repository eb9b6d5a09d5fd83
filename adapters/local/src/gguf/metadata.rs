//! A file's keys and values, as the types that a model needs.

use std::collections::BTreeMap;

use tolmach_gguf::StoredValue as Value;
use tolmach_sdk::{Error, Result};

use super::damaged;

pub struct Metadata(pub(super) BTreeMap<String, Value>);

/// What a value can be read as.
pub trait FromValue<'a>: Sized {
    fn from_value(value: &'a Value) -> Option<Self>;
}

impl Metadata {
    pub fn get<'a, T: FromValue<'a>>(&'a self, key: &str) -> Result<Option<T>> {
        self.0.get(key).map(|value| T::from_value(value).ok_or_else(|| unusable(key))).transpose()
    }

    pub fn require<'a, T: FromValue<'a>>(&'a self, key: &str) -> Result<T> {
        self.get(key)?.ok_or_else(|| unusable(key))
    }

    /// Moves a list of strings out, since a vocabulary is too long to copy.
    pub fn take_texts(&mut self, key: &str) -> Result<Vec<String>> {
        if let Some(Value::Texts(texts)) = self.0.remove(key) { Ok(texts) } else { Err(unusable(key)) }
    }
}

fn unusable(key: &str) -> Error {
    damaged(format_args!("{key} is missing or of the wrong type"))
}

impl FromValue<'_> for f64 {
    fn from_value(value: &Value) -> Option<Self> {
        if let &Value::Number(number) = value { number.is_finite().then_some(number) } else { None }
    }
}

impl FromValue<'_> for usize {
    fn from_value(value: &Value) -> Option<Self> {
        f64::from_value(value).filter(|&number| f64::from(number as u32) == number).map(|number| number as usize)
    }
}

impl FromValue<'_> for bool {
    fn from_value(value: &Value) -> Option<Self> {
        f64::from_value(value).map(|number| number != 0.0)
    }
}

impl<'a> FromValue<'a> for &'a str {
    fn from_value(value: &'a Value) -> Option<Self> {
        if let Value::Text(text) = value { Some(text) } else { None }
    }
}

impl<'a> FromValue<'a> for &'a [f64] {
    fn from_value(value: &'a Value) -> Option<Self> {
        if let Value::Numbers(numbers) = value { Some(numbers) } else { None }
    }
}
