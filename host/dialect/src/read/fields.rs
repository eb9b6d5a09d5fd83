//! JSON objects that remember which fields nobody read, so that none is dropped in silence.

use serde::{Deserialize, Deserializer, Serialize, Serializer, ser::SerializeMap};
use serde_json::value::RawValue;
use tolmach_core::{Json, Result};

use super::{Text, keep, required};
use crate::write::Entries;

/// Declares an object whose known fields are read in one pass, each as an `Option`. The others land in `rest`.
macro_rules! object {
    ($vis:vis struct $name:ident<$a:lifetime> { $($field:ident: $type:ty,)* }) => {
        #[derive(Default)]
        $vis struct $name<$a> {
            $($vis $field: Option<$type>,)*
            $vis rest: $crate::read::Fields<$a>,
        }

        impl<$a> serde::Deserialize<$a> for $name<$a> {
            fn deserialize<D: serde::Deserializer<$a>>(deserializer: D) -> std::result::Result<Self, D::Error> {
                deserializer.deserialize_map(Self::default())
            }
        }

        impl<$a> serde::de::Visitor<$a> for $name<$a> {
            type Value = Self;

            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<A: serde::de::MapAccess<$a>>(mut self, mut map: A) -> std::result::Result<Self, A::Error> {
                while let Some(name) = map.next_key::<$crate::read::Text>()? {
                    $(if *name == *stringify!($field).strip_prefix("r#").unwrap_or(stringify!($field)) {
                        let named = |error| serde::de::Error::custom(format_args!("{}: {error}", &*name));
                        self.$field = map.next_value().map_err(named)?;
                    } else)* {
                        self.rest.push(name, map.next_value()?);
                    }
                }
                Ok(self)
            }
        }
    };
}
pub(crate) use object;

/// Fields that are still raw. It also serves for objects whose `type` decides what the other fields are.
///
/// A field that is `null` counts as absent.
#[derive(Default)]
pub struct Fields<'a>(Vec<Field<'a>>);

struct Field<'a> {
    name: Text<'a>,
    value: &'a RawValue,
    read: bool,
}

impl<'a> Fields<'a> {
    pub fn push(&mut self, name: Text<'a>, value: &'a RawValue) {
        self.0.push(Field { name, value, read: value.get() == "null" });
    }

    /// Reads a field and leaves it to be passed on as well.
    pub fn peek<T: Deserialize<'a>>(&self, name: &str) -> Result<Option<T>> {
        let Some(field) = self.0.iter().rfind(|field| *field.name == *name) else { return Ok(None) };
        super::value(name, field.value.get())
    }

    pub fn take<T: Deserialize<'a>>(&mut self, name: &str) -> Result<Option<T>> {
        self.skip(&[name]);
        self.peek(name)
    }

    pub fn need<T: Deserialize<'a>>(&mut self, name: &str) -> Result<T> {
        required(self.take(name)?, name)
    }

    /// Takes a field to pass it on unread.
    pub fn take_json(&mut self, name: &str) -> Result<Option<Json>> {
        self.take::<&RawValue>(name)?.map(keep).transpose()
    }

    /// Counts fields as read.
    pub fn skip(&mut self, names: &[&str]) {
        self.0.iter_mut().filter(|field| names.contains(&&*field.name)).for_each(|field| field.read = true);
    }

    /// Whether a field is present and still unread.
    pub fn has(&self, name: &str) -> bool {
        self.unread().any(|(other, _)| other == name)
    }

    pub fn unread(&self) -> impl Iterator<Item = (&str, &'a RawValue)> {
        self.0.iter().filter(|field| !field.read).map(|field| (&*field.name, field.value))
    }

    pub fn into_pairs(self) -> impl Iterator<Item = (Text<'a>, &'a RawValue)> {
        self.0.into_iter().map(|field| (field.name, field.value))
    }

    /// The object as it came.
    pub fn whole_json(&self) -> Result<Json> {
        keep(self)
    }
}

/// In a record, only the unread fields are written.
impl Entries for &Fields<'_> {
    fn write<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        self.unread().try_for_each(|(name, value)| map.serialize_entry(name, value))
    }
}

impl Serialize for Fields<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|field| (&*field.name, field.value)))
    }
}

impl<'a> Deserialize<'a> for Fields<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        object! { struct AnyObject<'b> {} }
        AnyObject::deserialize(deserializer).map(|object| object.rest)
    }
}
