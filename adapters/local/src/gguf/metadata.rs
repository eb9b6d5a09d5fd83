//! A file's keys and values.

use std::collections::BTreeMap;

use tolmach_sdk::{Error, Result};

use super::{Reader, damaged};

const MAX_KEYS: u64 = 1 << 16;
const MAX_ITEMS: u64 = 1 << 22;

const TEXT: u32 = 8;
const LIST: u32 = 9;

pub struct Metadata(BTreeMap<String, Value>);

/// An `f64` holds every number that a model needs exactly, and flags too.
pub enum Value {
    Number(f64),
    Text(String),
    Numbers(Vec<f64>),
    Texts(Vec<String>),
}

/// What a value can be read as.
pub trait FromValue<'a>: Sized {
    fn from_value(value: &'a Value) -> Option<Self>;
}

impl Metadata {
    pub(super) fn read(reader: &mut Reader) -> Result<Self> {
        let count = reader.count(MAX_KEYS)?;
        (0..count).map(|_| Ok((reader.text()?, value(reader)?))).collect::<Result<_>>().map(Self)
    }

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

fn value(reader: &mut Reader) -> Result<Value> {
    match reader.u32()? {
        TEXT => reader.text().map(Value::Text),
        LIST => match (reader.u32()?, 0..reader.count(MAX_ITEMS)?) {
            (TEXT, items) => items.map(|_| reader.text()).collect::<Result<_>>().map(Value::Texts),
            (kind, items) => items.map(|_| number(reader, kind)).collect::<Result<_>>().map(Value::Numbers),
        },
        kind => number(reader, kind).map(Value::Number),
    }
}

fn number(reader: &mut Reader, kind: u32) -> Result<f64> {
    Ok(match kind {
        0 | 7 => u8::from_le_bytes(reader.bytes()?).into(),
        1 => i8::from_le_bytes(reader.bytes()?).into(),
        2 => u16::from_le_bytes(reader.bytes()?).into(),
        3 => i16::from_le_bytes(reader.bytes()?).into(),
        4 => reader.u32()?.into(),
        5 => i32::from_le_bytes(reader.bytes()?).into(),
        6 => f32::from_le_bytes(reader.bytes()?).into(),
        10 => reader.u64()? as f64,
        11 => i64::from_le_bytes(reader.bytes()?) as f64,
        12 => f64::from_le_bytes(reader.bytes()?),
        _ => return Err(damaged(format_args!("it has a value of the unknown type {kind}"))),
    })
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
