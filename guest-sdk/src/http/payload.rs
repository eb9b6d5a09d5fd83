//! The body of a request.

use std::{borrow::Cow, mem};

/// The body of a request, in pieces, so that a large one is moved in and never copied or regrown.
#[derive(Clone, Debug, Default)]
pub struct Payload {
    pub(crate) media_type: Option<Cow<'static, str>>,
    pieces: Vec<Vec<u8>>,
    /// Where small things are appended.
    pub(crate) tail: Vec<u8>,
}

/// A place in a payload.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    pieces: usize,
    tail: usize,
}

impl Payload {
    /// Bytes that are sent as they are, such as audio.
    pub fn bytes(media_type: impl Into<Cow<'static, str>>, bytes: Vec<u8>) -> Self {
        Self { media_type: Some(media_type.into()), pieces: Vec::new(), tail: bytes }
    }

    /// Whether there is nothing to send.
    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty() && self.tail.is_empty()
    }

    /// A copy of it all.
    pub fn to_vec(&self) -> Vec<u8> {
        self.pieces.iter().flatten().chain(&self.tail).copied().collect()
    }

    pub(crate) fn push_piece(&mut self, piece: Vec<u8>) {
        self.pieces.extend([mem::take(&mut self.tail), piece]);
    }

    pub(crate) fn mark(&self) -> Mark {
        Mark { pieces: self.pieces.len(), tail: self.tail.len() }
    }

    pub(crate) fn rewind(&mut self, mark: Mark) {
        if let Some(tail) = self.pieces.drain(mark.pieces..).next() {
            self.tail = tail;
        }
        self.tail.truncate(mark.tail);
    }

    #[cfg(target_arch = "wasm32")]
    pub(crate) fn into_pieces(self) -> impl Iterator<Item = Vec<u8>> {
        self.pieces.into_iter().chain([self.tail])
    }
}
