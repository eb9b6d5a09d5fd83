//! Byte-pair encoding's one step: join the best pair of neighbours, until none can be joined.

use std::{cmp::Reverse, collections::BinaryHeap};

/// Cuts a text into characters and joins them again. `rank` is given two neighbours as one text, and the place where
/// they meet. The pair with the lowest rank goes first, and of equals the leftmost.
pub fn merge<R: Ord>(text: &str, mut rank: impl FnMut(&str, usize) -> Option<R>) -> impl Iterator<Item = &str> {
    const GONE: usize = usize::MAX;
    // For the piece that starts at a byte: where it ends, and where the one before it starts.
    let mut ends = vec![GONE; text.len() + 1];
    let mut before = vec![GONE; text.len() + 1];
    for (start, character) in text.char_indices() {
        ends[start] = start + character.len_utf8();
        before[ends[start]] = start;
    }

    let mut pair = |start: usize, ends: &[usize]| {
        let middle = *ends.get(start)?;
        let end = ends[middle];
        Some(Reverse((rank(text.get(start..end)?, middle - start)?, start, middle, end)))
    };
    let mut pairs: BinaryHeap<_> = text.char_indices().filter_map(|(start, _)| pair(start, &ends)).collect();
    while let Some(Reverse((_, start, middle, end))) = pairs.pop() {
        if ends[start] == middle && ends[middle] == end {
            ends[start] = end;
            ends[middle] = GONE;
            before[end] = start;
            pairs.extend([before[start], start].into_iter().filter_map(|start| pair(start, &ends)));
        }
    }

    let mut next = 0;
    std::iter::from_fn(move || {
        let piece = text.get(next..ends[next])?;
        next = ends[next];
        Some(piece)
    })
}
