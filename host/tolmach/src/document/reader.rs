//! Gives a [`Node`] to serde. The wanted type decides what a single value means, so `"${PORT}"` can be a number.

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, Error, IntoDeserializer, MapAccess, SeqAccess, Visitor, value::MapAccessDeserializer},
    forward_to_deserialize_any,
};

use super::{
    failure::{Failure, nearest},
    node::{Node, Value},
};

/// A struct's field of this name takes the keys that the others don't. Unlike `flatten`, it keeps lines and hints.
const REST: &str = "..";

type Result<T> = std::result::Result<T, Failure>;

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    node: &'a Node,
    /// The keys that belong to the struct around a [`REST`] field.
    taken: &'static [&'static str],
}

impl<'a> Reader<'a> {
    pub fn new(node: &'a Node) -> Self {
        Self { node, taken: &[] }
    }

    fn mismatch(self, expected: impl std::fmt::Display) -> Failure {
        let found = match &self.node.value {
            Value::Null | Value::SetAside => "nothing",
            Value::Text(_) => "text",
            Value::Literal { spelling, .. } => spelling,
            Value::List(_) => "a list",
            Value::Map(_) => "a mapping",
        };
        Failure::expected(expected, found)
    }

    fn entries(self) -> Result<impl Iterator<Item = Entry<'a>>> {
        if !matches!(self.node.value, Value::Map(_) | Value::Null) {
            return Err(self.mismatch("a mapping (`key: value`)"));
        }
        let entries = self.node.entries().iter().enumerate();
        let wanted = entries.filter(move |(_, (key, node))| !node.is_set_aside() && !self.taken.contains(&&**key));
        Ok(wanted.map(|(position, (key, node))| Entry { position: Some(position), key, value: Self::new(node) }))
    }

    fn whole_number<'de, V: Visitor<'de>>(self, visitor: V, range: std::ops::RangeInclusive<i128>) -> Result<V::Value> {
        let exact = match &self.node.value {
            Value::Literal { meaning, .. } => meaning.as_number().and_then(serde_json::Number::as_i128),
            _ => self.node.text().and_then(|text| text.trim().parse().ok()),
        };
        let number =
            exact.or_else(|| self.number().filter(|number| number.fract() == 0.0).map(|number| number as i128));
        match number {
            Some(number) if range.contains(&number) && number < 0 => visitor.visit_i64(number as i64),
            Some(number) if range.contains(&number) => visitor.visit_u64(number as u64),
            _ if *range.end() > u32::MAX.into() && *range.start() == 0 => {
                Err(self.mismatch("a whole number from 0 up"))
            }
            _ => Err(self.mismatch(format_args!("a whole number from {} to {}", range.start(), range.end()))),
        }
    }

    fn number(self) -> Option<f64> {
        match &self.node.value {
            Value::Literal { meaning, .. } => meaning.as_f64(),
            _ => self.node.text()?.trim().parse().ok().filter(|number: &f64| number.is_finite()),
        }
    }
}

macro_rules! whole_numbers {
    ($($method:ident: $kind:ty,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.whole_number(visitor, <$kind>::MIN as i128..=<$kind>::MAX as i128)
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Failure;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match &self.node.value {
            Value::Null | Value::SetAside => visitor.visit_unit(),
            Value::Text(text) => visitor.visit_str(text),
            Value::Literal { meaning: serde_json::Value::Bool(truth), .. } => visitor.visit_bool(*truth),
            Value::Literal { meaning, .. } if meaning.is_u64() => self.deserialize_u64(visitor),
            Value::Literal { meaning, .. } if meaning.is_i64() => self.deserialize_i64(visitor),
            Value::Literal { .. } => self.deserialize_f64(visitor),
            Value::List(_) => self.deserialize_seq(visitor),
            Value::Map(_) => self.deserialize_map(visitor),
        }
    }

    whole_numbers! {
        deserialize_u8: u8,
        deserialize_u16: u16,
        deserialize_u32: u32,
        deserialize_u64: u64,
        deserialize_i32: i32,
        deserialize_i64: i64,
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_f64(self.number().ok_or_else(|| self.mismatch("a number"))?)
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_f64(visitor)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.node.text().unwrap_or_default().trim().to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => visitor.visit_bool(true),
            "false" | "no" | "off" | "0" => visitor.visit_bool(false),
            _ => Err(self.mismatch("true or false")),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_str(self.node.text().ok_or_else(|| self.mismatch("text"))?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if matches!(self.node.value, Value::Null) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value> {
        // Raw JSON can be made only by serde_json's own deserializers.
        if name.starts_with("$serde_json") {
            let json = serde_json::Value::deserialize(self)?;
            return json.deserialize_newtype_struct(name, visitor).map_err(Failure::custom);
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let items = match &self.node.value {
            Value::List(items) => items.as_slice(),
            Value::Null => &[],
            _ => return Err(self.mismatch("a list (`[a, b]`)")),
        };
        visitor.visit_seq(Items(items.iter().enumerate().filter(|(_, item)| !item.is_set_aside())))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_map(Entries { rest: self.entries()?, current: None })
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let rest = fields.contains(&REST).then_some(Self { taken: fields, ..self });
        let is_known = |entry: &Entry<'_>| entry.key != REST && fields.contains(&entry.key);
        if let Some(unknown) = self.entries()?.find(|entry| rest.is_none() && !is_known(entry)) {
            let known: Vec<_> = self.taken.iter().chain(fields).filter(|key| **key != REST).collect();
            return Err(unknown.blame(Failure::custom(format_args!("unknown key; {}", nearest(unknown.key, &known)))));
        }
        let rest = rest.map(|value| Entry { position: None, key: REST, value });
        visitor.visit_map(Entries { rest: self.entries()?.filter(is_known).chain(rest), current: None })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match (self.node.text(), self.node.entries()) {
            (Some(word), _) => visitor.visit_enum(word.into_deserializer()),
            (_, [(variant, node)]) if node.is_set_aside() => {
                Err(Failure::missing_field(variants.iter().find(|known| *known == variant).unwrap_or(&"a value")))
            }
            (_, [_]) => {
                visitor.visit_enum(MapAccessDeserializer::new(Entries { rest: self.entries()?, current: None }))
            }
            _ => Err(self.mismatch(format_args!("one of {}", variants.join(", ")))),
        }
    }

    forward_to_deserialize_any! {
        i8 i16 i128 u128 char bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any
    }
}

struct Items<I>(I);

impl<'de, 'a, I: Iterator<Item = (usize, &'a Node)>> SeqAccess<'de> for Items<I> {
    type Error = Failure;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let read = |(position, node)| seed.deserialize(Reader::new(node)).map_err(|failure| failure.at(position));
        self.0.next().map(read).transpose()
    }
}

#[derive(Clone, Copy)]
struct Entry<'a> {
    /// Absent for [`REST`], whose value is the mapping itself.
    position: Option<usize>,
    key: &'a str,
    value: Reader<'a>,
}

impl Entry<'_> {
    fn blame(self, failure: Failure) -> Failure {
        self.position.into_iter().fold(failure, Failure::at)
    }
}

struct Entries<'a, I> {
    rest: I,
    current: Option<Entry<'a>>,
}

impl<'de, 'a, I: Iterator<Item = Entry<'a>>> MapAccess<'de> for Entries<'a, I> {
    type Error = Failure;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.current = self.rest.next();
        let read = |entry: Entry<'a>| seed.deserialize(entry.key.into_deserializer()).map_err(|it| entry.blame(it));
        self.current.map(read).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let entry = self.current.ok_or_else(|| Failure::custom("a value was read before its key"))?;
        seed.deserialize(entry.value).map_err(|failure| entry.blame(failure))
    }
}
