//! A long list of vectors, written in pieces. As JSON it is three times its size, and may be gigabytes.

use std::{iter, mem};

use crate::reply::Turn;

/// Up to this many numbers are written at once, which covers the largest batch that OpenAI takes.
const MAX_WHOLE_VALUES: usize = 2048 * 3072;
const PIECE_BYTES: usize = 256 << 10;

/// Writes `document`, with the turn's vectors in its first list, which is empty. Those of a long list are left as the
/// turn's [`rest`](Turn::rest).
pub(crate) fn write(
    turn: &mut Turn,
    mut document: Vec<u8>,
    write_item: impl Fn(usize, &[f32], &mut Vec<u8>) + Send + 'static,
    out: &mut Vec<u8>,
) {
    let inside = memchr::memchr(b'[', &document).map_or(0, |bracket| bracket + 1);
    let mut tail = Some(document.split_off(inside));
    out.append(&mut document);
    let vectors = mem::take(&mut turn.answer.embeddings);
    let is_long = vectors.iter().map(Vec::len).sum::<usize>() > MAX_WHOLE_VALUES;
    let mut vectors = vectors.into_iter().enumerate();
    let mut write_until = move |length: usize, out: &mut Vec<u8>| {
        while out.len() < length && tail.is_some() {
            let Some((index, vector)) = vectors.next() else { return out.extend(tail.take().unwrap_or_default()) };
            if index > 0 {
                out.push(b',');
            }
            write_item(index, &vector, out);
        }
    };
    if !is_long {
        return write_until(usize::MAX, out);
    }
    turn.rest = Some(Box::new(iter::from_fn(move || {
        let mut piece = Vec::new();
        write_until(PIECE_BYTES, &mut piece);
        (!piece.is_empty()).then_some(piece)
    })));
}
