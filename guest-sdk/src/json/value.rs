//! What can be written as a JSON value.

use std::borrow::Cow;

use serde::Serialize;

use super::{RawValue, escape::escape};
use crate::{
    http::{Payload, into_text},
    media,
};

/// A value for a request body.
pub trait ToJson {
    /// Appends the value.
    fn write(&self, out: &mut Payload);

    /// Whether a field with this value is left out, as `None` and an empty list are.
    fn is_absent(&self) -> bool {
        false
    }
}

/// The JSON text of a value.
pub fn to_string(value: impl ToJson) -> String {
    let mut out = Payload::default();
    value.write(&mut out);
    into_text(out.to_vec())
}

/// Text that is known to be valid JSON, written with no check. The contract's `json` values are; a tool call's
/// arguments are not (see [`ToolCall::arguments_object`](crate::ToolCall::arguments_object)).
#[derive(Clone, Copy, Debug)]
pub struct Raw<T>(pub T);

/// Any value that serde can write. One that fails to serialise is `null`.
#[derive(Clone, Copy, Debug)]
pub struct Serde<T>(pub T);

/// One string from several, with a separator between them.
#[derive(Clone, Copy, Debug)]
pub struct Joined<I>(pub I, pub &'static str);

/// Bytes as a string of base64.
#[derive(Clone, Copy, Debug)]
pub struct Base64<'a>(pub &'a [u8]);

/// A media type and bytes as a `data:` URL.
#[derive(Clone, Copy, Debug)]
pub struct DataUrl<'a>(pub &'a str, pub &'a [u8]);

impl ToJson for str {
    fn write(&self, out: &mut Payload) {
        out.tail.push(b'"');
        escape(&mut out.tail, self);
        out.tail.push(b'"');
    }
}

impl<'a, I: IntoIterator<Item = &'a str> + Clone> ToJson for Joined<I> {
    fn write(&self, out: &mut Payload) {
        out.tail.push(b'"');
        for (position, text) in self.0.clone().into_iter().enumerate() {
            if position > 0 {
                escape(&mut out.tail, self.1);
            }
            escape(&mut out.tail, text);
        }
        out.tail.push(b'"');
    }
}

impl ToJson for Base64<'_> {
    fn write(&self, out: &mut Payload) {
        write_base64(out, &[], self.0);
    }
}

impl ToJson for DataUrl<'_> {
    fn write(&self, out: &mut Payload) {
        write_base64(out, &["data:", self.0, ";base64,"], self.1);
    }
}

/// Base64 needs no escaping and no copy. As a plain string, it makes a call with a 5 MiB image take 2.5 times the fuel.
fn write_base64(out: &mut Payload, prefix: &[&str], bytes: &[u8]) {
    out.tail.push(b'"');
    for text in prefix {
        escape(&mut out.tail, text);
    }
    out.push_piece(media::encode_base64(bytes).into());
    out.tail.push(b'"');
}

// Checking it, as `RawValue` does, would add 19% to the fuel of a call with a 310 KB conversation and 20 tools.
impl<T: AsRef<str>> ToJson for Raw<T> {
    fn write(&self, out: &mut Payload) {
        out.tail.extend_from_slice(self.0.as_ref().as_bytes());
    }
}

impl ToJson for RawValue {
    fn write(&self, out: &mut Payload) {
        Raw(self.get()).write(out);
    }
}

impl<T: Serialize> ToJson for Serde<T> {
    fn write(&self, out: &mut Payload) {
        let start = out.tail.len();
        if serde_json::to_writer(&mut out.tail, &self.0).is_err() {
            out.tail.truncate(start);
            Raw("null").write(out);
        }
    }
}

macro_rules! through_serde {
    ($($type:ty),*) => {$(
        impl ToJson for $type {
            fn write(&self, out: &mut Payload) {
                Serde(self).write(out);
            }
        }
    )*};
}

through_serde!(bool, i32, i64, u16, u32, u64, usize, f32, f64);

impl<T: ToJson> ToJson for [T] {
    fn write(&self, out: &mut Payload) {
        let mut array = super::Array::open(out, None);
        for item in self {
            array.item(item);
        }
    }

    fn is_absent(&self) -> bool {
        self.is_empty()
    }
}

impl<T: ToJson> ToJson for Option<T> {
    fn write(&self, out: &mut Payload) {
        match self {
            Some(value) => value.write(out),
            None => Raw("null").write(out),
        }
    }

    fn is_absent(&self) -> bool {
        self.is_none()
    }
}

macro_rules! through_deref {
    ($(impl[$($generics:tt)*] for $type:ty;)*) => {$(
        impl<$($generics)*> ToJson for $type {
            fn write(&self, out: &mut Payload) {
                (**self).write(out);
            }

            fn is_absent(&self) -> bool {
                (**self).is_absent()
            }
        }
    )*};
}

through_deref! {
    impl[] for String;
    impl[] for Cow<'_, str>;
    impl[T: ToJson + ?Sized] for &T;
    impl[T: ToJson + ?Sized] for Box<T>;
    impl[T: ToJson] for Vec<T>;
}
