//! Takes the key out of a stream of bytes.

use std::mem;

use bytes::Bytes;

use super::secret::Secret;

/// Overwrites the key in a body, wherever the chunks happen to split it.
///
/// It holds back only the end of a chunk that could be the start of the key. A key has no line break, so an SSE event
/// or a line of JSON is never delayed.
#[derive(Debug)]
pub struct Scrubber {
    pub(crate) key: Secret,
    held: Vec<u8>,
}

impl Scrubber {
    /// A scrubber for one body.
    pub fn new(key: Secret) -> Self {
        Self { key, held: Vec::new() }
    }

    /// Takes a chunk, and gives what is safe to pass on.
    pub fn push(&mut self, mut chunk: Bytes) -> Bytes {
        if !self.held.is_empty() || self.key.is_in(&chunk) {
            let mut joined = mem::take(&mut self.held);
            joined.extend_from_slice(&chunk);
            self.key.erase(&mut joined);
            chunk = joined.into();
        }
        if let Some(start) = self.possible_start(&chunk) {
            self.held = chunk.split_off(start).to_vec();
        }
        chunk
    }

    /// Gives what was held back, once the body has ended cleanly.
    pub fn finish(&mut self) -> Bytes {
        mem::take(&mut self.held).into()
    }

    /// The earliest place from which the rest of the chunk is the start of the key.
    fn possible_start(&self, chunk: &[u8]) -> Option<usize> {
        if chunk.last() == Some(&b'\n') {
            return None;
        }
        let starts = self.key.spellings().filter_map(|key| {
            let earliest = chunk.len().saturating_sub(key.len());
            (earliest..chunk.len()).find(|&at| chunk.get(at..).is_some_and(|rest| key.starts_with(rest)))
        });
        starts.min()
    }
}
