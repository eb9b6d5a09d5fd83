//! Gives a [`Node`] to serde. The wanted type decides what a single value means, so `"${PORT}"` can be a number.

use std::{cell::RefCell, fmt, iter};

use serde::{
    Deserialize, Deserializer,
    de::{
        DeserializeOwned, Error, IntoDeserializer, Visitor,
        value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer},
    },
    forward_to_deserialize_any,
};

use super::{Node, ReadError, Value};

/// The value, or the first error and the positions that lead from the root to its node.
pub(super) fn read<T: DeserializeOwned>(root: &Node) -> Result<T, (ReadError, Vec<usize>)> {
    let cursor = RefCell::default();
    T::deserialize(Reader { node: root, depth: 0, cursor: &cursor }).map_err(|error| (error, cursor.take()))
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    node: &'a Node,
    depth: usize,
    /// The positions that lead to the node being read. After its last child, that is a list or mapping itself.
    cursor: &'a RefCell<Vec<usize>>,
}

impl<'a> Reader<'a> {
    fn mismatch(self, expected: impl fmt::Display) -> ReadError {
        let found = match &self.node.value {
            Value::Null | Value::Skipped => "nothing",
            Value::Text(_) => "text",
            Value::Literal(_, spelling) => spelling,
            Value::List => "a list",
            Value::Map => "a mapping",
        };
        ReadError::expected(expected, found)
    }

    fn children(self) -> impl Iterator<Item = Self> {
        let mut children = self.node.children.iter().enumerate().filter(|(_, child)| !child.is_skipped());
        iter::from_fn(move || {
            let mut cursor = self.cursor.borrow_mut();
            cursor.truncate(self.depth);
            let (position, node) = children.next()?;
            cursor.push(position);
            Some(Self { node, depth: self.depth + 1, ..self })
        })
    }

    fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.children().map(|child| (child.node.key.as_deref().unwrap_or_default(), child))
    }

    fn number(self) -> Option<f64> {
        match &self.node.value {
            Value::Literal(meaning, _) => meaning.as_f64(),
            _ => self.node.text()?.trim().parse().ok().filter(|number: &f64| number.is_finite()),
        }
    }

    fn integer<T: TryFrom<i128>>(self, min: i128, max: i128) -> Result<T, ReadError> {
        let exact = match &self.node.value {
            Value::Literal(meaning, _) => meaning.as_number().and_then(serde_json::Number::as_i128),
            _ => self.node.text().and_then(|text| text.trim().parse().ok()),
        };
        let whole = || self.number().filter(|number| number.fract() == 0.0).map(|number| number as i128);
        exact.or_else(whole).and_then(|number| number.try_into().ok()).ok_or_else(|| {
            let end = if max == u64::MAX.into() { "up".into() } else { format!("to {max}") };
            self.mismatch(format_args!("a whole number from {min} {end}"))
        })
    }
}

impl IntoDeserializer<'_, ReadError> for Reader<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! integers {
    ($($method:ident, $visit:ident: $kind:ty;)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
            visitor.$visit(self.integer(<$kind>::MIN.into(), <$kind>::MAX.into())?)
        }
    )*};
}

type Names = &'static [&'static str];

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = ReadError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        match &self.node.value {
            Value::Null | Value::Skipped => visitor.visit_unit(),
            Value::Text(text) => visitor.visit_str(text),
            Value::Literal(serde_json::Value::Bool(truth), _) => visitor.visit_bool(*truth),
            Value::Literal(meaning, _) if meaning.is_u64() => self.deserialize_u64(visitor),
            Value::Literal(meaning, _) if meaning.is_i64() => self.deserialize_i64(visitor),
            Value::Literal(..) => self.deserialize_f64(visitor),
            Value::List => self.deserialize_seq(visitor),
            Value::Map => self.deserialize_map(visitor),
        }
    }

    integers! {
        deserialize_u8, visit_u8: u8;
        deserialize_u16, visit_u16: u16;
        deserialize_u32, visit_u32: u32;
        deserialize_u64, visit_u64: u64;
        deserialize_i32, visit_i32: i32;
        deserialize_i64, visit_i64: i64;
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        visitor.visit_f64(self.number().ok_or_else(|| self.mismatch("a number"))?)
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        self.deserialize_f64(visitor)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        match self.node.text().unwrap_or_default().trim().to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => visitor.visit_bool(true),
            "false" | "no" | "off" | "0" => visitor.visit_bool(false),
            _ => Err(self.mismatch("true or false")),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        visitor.visit_str(self.node.text().ok_or_else(|| self.mismatch("text"))?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        if matches!(self.node.value, Value::Null) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        // Raw JSON can be made only by serde_json's own deserializers.
        if name.starts_with("$serde_json") {
            let json = serde_json::Value::deserialize(self)?;
            return json.deserialize_newtype_struct(name, visitor).map_err(ReadError::custom);
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        match self.node.value {
            Value::List | Value::Null => visitor.visit_seq(SeqDeserializer::new(self.children())),
            _ => Err(self.mismatch("a list (`[a, b]`)")),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        match self.node.value {
            Value::Map | Value::Null => visitor.visit_map(MapDeserializer::new(self.entries())),
            _ => Err(self.mismatch("a mapping (`key: value`)")),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: Names, visitor: V) -> Result<V::Value, ReadError> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, variants: Names, visitor: V) -> Result<V::Value, ReadError> {
        match (self.node.text(), self.node.keys().count()) {
            (Some(word), _) => visitor.visit_enum(word.into_deserializer()),
            (_, 1) => visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(self.entries()))),
            _ => Err(self.mismatch(format_args!("one of {}", variants.join(", ")))),
        }
    }

    forward_to_deserialize_any! {
        i8 i16 i128 u128 char bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any
    }
}
