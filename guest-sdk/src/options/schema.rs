//! The JSON Schema of an adapter's options.

use std::{
    collections::{BTreeMap, HashMap},
    num::NonZero,
};

use crate::json::{self, Object, Raw, RawValue, Serde};

/// A type that options can have. Derive it beside `Deserialize`, and name the adapter's in
/// [`Description::options`](crate::Description::options).
#[diagnostic::on_unimplemented(note = "derive `Options` for it, or give the field `#[option(schema = ..)]`")]
pub trait Options {
    /// Writes the keywords of its schema, such as `type`.
    fn write_schema(schema: &mut Object);

    /// This value in JSON, if it is worth showing as a default.
    fn as_default(&self) -> Option<String> {
        None
    }
}

/// A field of a struct, as the derive macro sees it.
pub struct Property {
    pub name: &'static str,
    pub comment: &'static str,
    pub required: bool,
    pub default: Option<String>,
    pub write_schema: fn(&mut Object),
}

pub fn write_object(schema: &mut Object, properties: &[Property]) {
    let required = Vec::from_iter(properties.iter().filter(|it| it.required).map(|it| it.name));
    schema.field("type", "object").field("required", required);
    let mut all = schema.object("properties");
    for Property { name, comment, default, write_schema, .. } in properties {
        let (title, description) = comment.split_once(". ").unwrap_or((comment.trim_end_matches('.'), ""));
        let mut schema = all.object(name);
        write_schema(&mut schema);
        schema.field("title", Some(title).filter(|text| !text.is_empty()));
        schema.field("description", Some(description).filter(|text| !text.is_empty()));
        schema.field("default", default.as_ref().map(Raw));
    }
}

macro_rules! scalars {
    ($($kind:literal, minimum $minimum:expr => $($type:ty),+;)*) => {$($(
        impl Options for $type {
            fn write_schema(schema: &mut Object) {
                let minimum: Option<u32> = $minimum;
                schema.field("type", $kind).field("minimum", minimum);
            }

            fn as_default(&self) -> Option<String> {
                Some(json::to_string(Serde(self)))
            }
        }
    )+)*};
}

scalars! {
    "boolean", minimum None => bool;
    "number", minimum None => f32, f64;
    "integer", minimum None => i8, i16, i32, i64, isize;
    "integer", minimum Some(0) => u8, u16, u32, u64, usize;
    "integer", minimum Some(1) => NonZero<u8>, NonZero<u16>, NonZero<u32>, NonZero<u64>, NonZero<usize>;
}

impl Options for str {
    fn write_schema(schema: &mut Object) {
        schema.field("type", "string");
    }

    fn as_default(&self) -> Option<String> {
        (!self.is_empty()).then(|| json::to_string(self))
    }
}

impl Options for String {
    fn write_schema(schema: &mut Object) {
        str::write_schema(schema);
    }

    fn as_default(&self) -> Option<String> {
        self.as_str().as_default()
    }
}

impl Options for RawValue {
    fn write_schema(_: &mut Object) {}
}

impl Options for serde_json::Value {
    fn write_schema(_: &mut Object) {}
}

impl<T: Options + ?Sized> Options for Box<T> {
    fn write_schema(schema: &mut Object) {
        T::write_schema(schema);
    }

    fn as_default(&self) -> Option<String> {
        T::as_default(self)
    }
}

impl<T: Options> Options for Option<T> {
    fn write_schema(schema: &mut Object) {
        T::write_schema(schema);
    }

    fn as_default(&self) -> Option<String> {
        self.as_ref()?.as_default()
    }
}

impl<T: Options> Options for Vec<T> {
    fn write_schema(schema: &mut Object) {
        T::write_schema(&mut schema.field("type", "array").object("items"));
    }

    fn as_default(&self) -> Option<String> {
        let items = self.iter().map(|item| item.as_default().map(Raw)).collect::<Option<Vec<_>>>()?;
        (!items.is_empty()).then(|| json::to_string(items))
    }
}

impl<K, T: Options> Options for BTreeMap<K, T> {
    fn write_schema(schema: &mut Object) {
        T::write_schema(&mut schema.field("type", "object").object("additionalProperties"));
    }
}

impl<K, T: Options, S> Options for HashMap<K, T, S> {
    fn write_schema(schema: &mut Object) {
        BTreeMap::<K, T>::write_schema(schema);
    }
}
