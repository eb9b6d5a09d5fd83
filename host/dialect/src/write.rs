//! Writing JSON and server-sent events with no tree in between.

use base64::{display::Base64Display, prelude::BASE64_STANDARD};
use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::value::RawValue;

/// A JSON object as a value to serialise. `"name"?: option` leaves the field out for `None`, and `..other` takes in
/// the fields of another record.
macro_rules! record {
    () => { $crate::write::Record(()) };
    (..$other:expr $(, $($rest:tt)*)?) => {
        $crate::write::Record(($other.0, $crate::write::record!($($($rest)*)?).0))
    };
    ($name:literal ?: $value:expr $(, $($rest:tt)*)?) => {
        $crate::write::Record(($crate::write::Field($name, $value), $crate::write::record!($($($rest)*)?).0))
    };
    ($name:literal: $value:expr $(, $($rest:tt)*)?) => {
        $crate::write::record!($name?: Some($value) $(, $($rest)*)?)
    };
}
pub(crate) use record;

/// An empty JSON array.
pub const NONE: [(); 0] = [];

pub struct Record<E>(pub E);

pub struct Field<T>(pub &'static str, pub Option<T>);

/// The fields of a [`Record`].
pub trait Entries {
    fn write<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error>;
}

impl Entries for () {
    fn write<M: SerializeMap>(&self, _: &mut M) -> Result<(), M::Error> {
        Ok(())
    }
}

impl<T: Serialize> Entries for Field<T> {
    fn write<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        self.1.iter().try_for_each(|value| map.serialize_entry(self.0, value))
    }
}

impl<A: Entries, B: Entries> Entries for (A, B) {
    fn write<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        self.0.write(map)?;
        self.1.write(map)
    }
}

impl<E: Entries> Serialize for Record<E> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        self.0.write(&mut map)?;
        map.end()
    }
}

/// Bytes that serialise as base64.
pub struct Base64<B>(pub B);

impl<B: AsRef<[u8]>> Serialize for Base64<B> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&Base64Display::new(self.0.as_ref(), &BASE64_STANDARD))
    }
}

/// A list, for a field that is left out when it is empty.
pub fn any<T, L: AsRef<[T]>>(list: L) -> Option<L> {
    (!list.as_ref().is_empty()).then_some(list)
}

pub fn json(out: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    serde_json::to_writer(out, value).expect("records serialise, and a Vec takes every byte");
}

pub fn to_vec(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("records serialise")
}

/// Serialises a value now, so that it can stand in a list with values of other types.
pub fn raw(value: &impl Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).expect("records serialise")
}

/// Writes an event with no name.
pub fn data(out: &mut Vec<u8>, value: &impl Serialize) {
    out.extend_from_slice(b"data: ");
    let start = out.len();
    json(out, value);
    // Raw JSON from a client or an adapter may have line breaks between its tokens, which would end the event.
    out[start..].iter_mut().for_each(|byte| *byte = if matches!(*byte, b'\n' | b'\r') { b' ' } else { *byte });
    out.extend_from_slice(b"\n\n");
}

/// Writes an event whose name is also its `type`.
pub fn event(out: &mut Vec<u8>, name: &str, fields: Record<impl Entries>) {
    for piece in ["event: ", name, "\n"] {
        out.extend_from_slice(piece.as_bytes());
    }
    data(out, &record! { "type": name, ..fields });
}
