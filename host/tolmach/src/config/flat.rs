//! Structs that are written as one mapping together with a struct inside them.

/// Implements `Deserialize` for `Name { field, …; inner: field, … }`. What is left out keeps its default.
///
/// `#[serde(flatten)]` would buffer the inner fields without their types, which loses their lines, the hints for
/// misspelt keys, and numbers from variables. `field as "key"` renames, and `field with Newtype` reads through a newtype.
macro_rules! deserialize_flat {
    ($name:ident {
        $($field:ident $(as $key:literal)? $(with $newtype:ident)?),*;
        $inner:ident: $($inner_field:ident),*
    }) => {
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                const KEYS: &[&str] = &[$([$($key,)? stringify!($field)][0],)* $(stringify!($inner_field)),*];
                struct Fields;

                impl<'de> serde::de::Visitor<'de> for Fields {
                    type Value = $name;

                    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                        formatter.write_str("a mapping")
                    }

                    fn visit_map<A: serde::de::MapAccess<'de>>(self, mut map: A) -> Result<$name, A::Error> {
                        let mut result = $name::default();
                        while let Some(key) = map.next_key::<String>()? {
                            match key.as_str() {
                                $(key if key == [$($key,)? stringify!($field)][0] => {
                                    let value = map.next_value()?;
                                    $(let $newtype(value) = value;)?
                                    result.$field = value;
                                })*
                                $(stringify!($inner_field) => result.$inner.$inner_field = map.next_value()?,)*
                                unknown => return Err(serde::de::Error::unknown_field(unknown, KEYS)),
                            }
                        }
                        Ok(result)
                    }
                }

                deserializer.deserialize_map(Fields)
            }
        }
    };
}

pub(super) use deserialize_flat;
