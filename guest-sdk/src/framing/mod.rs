//! How a body is cut into the pieces that a decoder reads.

mod lines;
mod surrogates;
#[cfg(test)]
mod tests;

pub(crate) use lines::{BOM, Lines};
use serde::Deserialize;
pub(crate) use surrogates::Surrogates;

use crate::{Error, Result, json};

/// The size of the largest event or whole body. A 20 MB image takes 27 MB in base64.
pub const MAX_FRAME_BYTES: usize = 64 << 20;

/// How a response's body reaches a [`Decoder`](crate::Decoder).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Framing {
    /// Goes by what arrives: a body that starts as JSON goes to `whole`, and any other is [`Self::Lines`].
    SseOrJson,
    /// Each server-sent event goes to `frame`, and so does each JSON object or array that starts a line of its own.
    /// That covers NDJSON, and errors that a vendor writes bare among its events.
    Lines,
    /// The body goes to `whole`.
    Whole,
    /// Each read goes to `bytes`: for audio, or for a framing of the decoder's own.
    Bytes,
}

/// One server-sent event, or one line of NDJSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame<'a> {
    /// The event's name, or empty.
    pub name: &'a str,
    /// Never empty.
    pub data: &'a str,
}

impl<'a> Frame<'a> {
    /// The data, through [`json::parse`].
    pub fn json<T: Deserialize<'a>>(&self) -> Result<T> {
        json::parse(self.data)
    }
}

pub(crate) fn too_large(max_bytes: usize) -> Error {
    Error::bad_response(format!("the vendor sent more than {} MiB in one piece", max_bytes >> 20))
}
