//! Messages from an adapter, and about one.

use tolmach_core::{Error, ErrorCode};

/// The most characters of an adapter's message that anyone sees.
const MAX_MESSAGE_CHARS: usize = 1000;

/// An adapter's text as one short line that can't drive a terminal, forge a log line or reorder what follows it.
pub fn printable(text: &str) -> String {
    let mut line = String::new();
    let mut letters = text.chars();
    for letter in letters.by_ref().take(MAX_MESSAGE_CHARS) {
        match letter {
            '\n' | '\r' | '\t' => line.push(' '),
            _ if is_unprintable(letter) => line.extend(letter.escape_default()),
            _ => line.push(letter),
        }
    }
    line.extend(letters.next().map(|_| '…'));
    line
}

/// Whether it is a control character other than a line's end or a tab, or one that reorders text.
pub fn is_unprintable(letter: char) -> bool {
    matches!(letter, '\0'..' ' | '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        && !matches!(letter, '\n' | '\r' | '\t')
}

/// The error of an adapter that has broken the contract in this way.
pub fn violation(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::ContractViolation, format!("the adapter broke the contract: {what}"))
}
