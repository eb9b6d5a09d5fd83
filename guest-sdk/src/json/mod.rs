//! JSON: borrowed reading through serde, and a writer for request bodies.
//!
//! Requests don't go through serde, because the writer escapes strings several times faster, takes schemas as text
//! with no second look, and merges the caller's own fields as it goes.

mod escape;
mod read;
#[cfg(test)]
mod tests;
mod value;
mod write;

pub(crate) use read::lossy;
pub use read::{Fields, Str, fields, lenient, parse, plain};
pub use serde_json::value::RawValue;
pub use value::{Base64, DataUrl, Joined, Raw, Serde, ToJson, to_string};
pub use write::{Array, Object, object, retain};
