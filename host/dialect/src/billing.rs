//! The line with which Claude Code opens its system prompt. It is for Anthropic's accounts, and changes from request
//! to request, so it would defeat any other vendor's prompt cache.

use std::ops::Range;

use memchr::memmem;
use tolmach_core::{Body, Part};

pub const NAME: &str = "x-anthropic-billing-header:";

/// Where the line is in a system text, with its line break. It is the name and then `key=value;` pairs, and words that
/// follow those are the prompt's.
pub fn find_line(text: &str) -> Option<Range<usize>> {
    let starts_line = |&start: &usize| start == 0 || text[..start].ends_with('\n');
    let start = memmem::find_iter(text.as_bytes(), NAME).find(starts_line)?;
    let after_name = &text[start + NAME.len()..];
    let line = after_name.lines().next().unwrap_or_default();
    let pairs: usize = line.split_inclusive(';').take_while(|piece| is_pair(piece)).map(str::len).sum();
    let rest = after_name[pairs..].trim_start_matches([' ', '\r']);
    let rest = rest.strip_prefix('\n').unwrap_or(rest);
    Some(start..text.len() - rest.len())
}

/// Takes the line out of a system message. A part that held nothing else goes with it.
pub fn remove_line(parts: &mut Vec<Part>) {
    parts.retain_mut(|part| {
        let Body::Text(text) = &mut part.body else { return true };
        let Some(line) = find_line(text) else { return true };
        text.drain(line);
        !text.trim_start().is_empty()
    });
}

fn is_pair(piece: &str) -> bool {
    let piece = piece.trim();
    let is_key = |key: &str| key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    piece.split_once('=').is_some_and(|(key, value)| is_key(key) && (value.ends_with(';') || !value.contains(' ')))
}
