//! Keeps a message's text from being read as the marks between turns.
//!
//! A server finds special tokens anywhere in a raw prompt, so a web page in a tool's result could otherwise end the
//! user's turn and speak as the system.

use std::borrow::Cow;

/// Invisible, and part of no special token.
const ZERO_WIDTH_SPACE: char = '\u{200b}';
const MAX_MARKER_BYTES: usize = 64;
/// Tokens that templates get as variables, and so don't spell out.
const BOUNDARIES: [&str; 4] = ["<s>", "</s>", "<bos>", "<eos>"];

/// Breaks each `<|token|>`, and each `<tag>` or `[TAG]` that one of the `known` texts has.
pub fn defuse<'a>(text: &'a str, known: &[&str]) -> Cow<'a, str> {
    let is_special = |marker: &str| {
        let is_barred = marker.len() > 4 && marker[1..].starts_with(['|', '｜']);
        is_barred || BOUNDARIES.contains(&marker) || known.iter().any(|known| known.contains(marker))
    };
    let mut defused = String::new();
    let mut copied = 0;
    for (at, _) in text.match_indices(['<', '[']) {
        if marker_at(&text[at..]).is_some_and(is_special) {
            defused.push_str(&text[copied..=at]);
            defused.push(ZERO_WIDTH_SPACE);
            copied = at + 1;
        }
    }
    if copied == 0 { text.into() } else { (defused + &text[copied..]).into() }
}

/// What starts the text, if it has the form of a special token.
fn marker_at(text: &str) -> Option<&str> {
    let text = &text[..text.floor_char_boundary(MAX_MARKER_BYTES)];
    let (inside, _) = text[1..].split_once(if text.starts_with('<') { '>' } else { ']' })?;
    let has_form = if text.starts_with('<') {
        !inside.contains(char::is_whitespace)
    } else {
        // A template's own code has brackets too, as in `messages[0]`.
        inside.len() > 2 && inside.bytes().all(|byte| byte.is_ascii_uppercase() || b"/_".contains(&byte))
    };
    (has_form && !inside.is_empty()).then(|| &text[..inside.len() + 2])
}
