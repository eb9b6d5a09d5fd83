//! Counts a long text in pieces. A tokenizer takes some fifty times the size of what it is given, and can't be stopped.

use std::{cell::RefCell, iter};

use tolmach_core::{CancellationToken, Error, ErrorCode, Result};

const MAX_PIECE_BYTES: usize = 16 << 10;

thread_local! {
    /// It is not an argument because [`Tokenizer::estimate`](super::Tokenizer::estimate) stands in between.
    static CANCELLED: RefCell<Option<CancellationToken>> = const { RefCell::new(None) };
}

/// About what a tokenizer takes to count a text of this size.
pub(crate) fn working_bytes(text_bytes: usize) -> u64 {
    50 * text_bytes.min(MAX_PIECE_BYTES) as u64
}

/// Does some counting on this thread, which stops at the next piece once the token is cancelled.
pub(crate) fn until_cancelled<T>(token: CancellationToken, counting: impl FnOnce() -> T) -> T {
    CANCELLED.set(Some(token));
    let result = counting();
    CANCELLED.set(None);
    result
}

pub(super) fn count(text: &str, count_piece: impl Fn(&str) -> Result<u64>) -> Result<u64> {
    let mut tokens = 0_u64;
    for piece in pieces(text) {
        if CANCELLED.with_borrow(|token| token.as_ref().is_some_and(CancellationToken::is_cancelled)) {
            return Err(Error::new(ErrorCode::Cancelled, "the count is no longer wanted"));
        }
        tokens = tokens.saturating_add(count_piece(piece)?);
    }
    Ok(tokens)
}

fn pieces(mut rest: &str) -> impl Iterator<Item = &str> {
    iter::from_fn(move || {
        let (piece, later) = rest.split_at(end_of_piece(rest));
        rest = later;
        (!piece.is_empty()).then_some(piece)
    })
}

/// Tokenizers split before the space between two words anyway, so a cut there changes no count. Any other may add one.
fn end_of_piece(text: &str) -> usize {
    if text.len() <= MAX_PIECE_BYTES {
        return text.len();
    }
    let end = text.floor_char_boundary(MAX_PIECE_BYTES);
    let follows_word = |space: &usize| text[..*space].ends_with(|letter: char| !letter.is_whitespace());
    text[..end].rmatch_indices(' ').map(|(space, _)| space).find(follows_word).unwrap_or(end)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::Tokenizers;

    #[test]
    fn prose_counts_the_same_in_pieces() {
        let text = "It's 1,234 miles  to Zürich.\n\n    お誕生日 おめでとう! ".repeat(1500);
        let tokenizer = Tokenizers::default().for_model(None);
        assert!(pieces(&text).count() > 4);
        assert_eq!(count(&text, |piece| tokenizer.count(piece)), tokenizer.count(&text));
    }

    #[test]
    fn pieces_are_bounded_and_lose_nothing() {
        for unit in ["a", " ", "é😀", "ab ", " \u{2003}"] {
            let text = format!("x {}", unit.repeat(40_000));
            assert!(pieces(&text).all(|piece| piece.len() <= MAX_PIECE_BYTES));
            assert_eq!(pieces(&text).collect::<String>(), text);
        }
    }

    #[test]
    fn a_cancelled_count_stops_at_the_next_piece() {
        let token = CancellationToken::new();
        let calls = Cell::new(0);
        let cancelling = |_: &str| {
            calls.set(calls.get() + 1);
            token.cancel();
            Ok(1)
        };
        let counted = until_cancelled(token.clone(), || count(&"a".repeat(1 << 20), cancelling));
        assert_eq!(counted.unwrap_err().code, ErrorCode::Cancelled);
        assert_eq!(calls.get(), 1);
    }
}
