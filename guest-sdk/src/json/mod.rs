//! JSON: borrowed reading through serde, and a writer for request bodies.
//!
//! Requests don't go through serde, because the writer merges the caller's own fields as it goes, and is cheaper.
//! Against derived structs and `serde_json`, the `openai` adapter's whole call takes 3.2 million units of fuel for 9.1
//! with an agent's conversation of 310 KB, 24 million for 206 with an image of 5 MiB, and the same with one short message.

mod escape;
mod mend;
mod read;
#[cfg(test)]
mod tests;
mod value;
mod write;

pub(crate) use mend::{ESCAPE_BYTES, escaped_unit, well_formed};
pub use read::{Fields, Str, field, fields, lenient, parse, plain};
pub(crate) use read::{lossy, read};
pub use serde_json::value::RawValue;
pub use value::{Base64, DataUrl, Joined, Raw, Serde, ToJson, to_string};
pub use write::{Array, Object, object, retain};
