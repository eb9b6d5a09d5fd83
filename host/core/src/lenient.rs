//! JSON as other programs write it: with a byte order mark, half of a surrogate pair, or `100.0` for an integer.

use std::{borrow::Cow, iter, ops::Range};

use memchr::{memchr2, memmem};
use serde::de::DeserializeOwned;

const ESCAPE_BYTES: usize = r"\ud83d".len();

/// Reads JSON that may have any of the three.
pub fn from_str<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    let json = well_formed_str(json.trim_start_matches('\u{feff}'));
    serde_json::from_str(&json).or_else(|_| serde_json::from_str(&with_integers(&json)))
}

/// The same JSON with `\ufffd` for each lone surrogate, as JavaScript's `toWellFormed` gives. Its length stays.
pub fn well_formed(json: &[u8]) -> Cow<'_, [u8]> {
    let mut mended = Cow::Borrowed(json);
    for at in memmem::find_iter(json, br"\ud").chain(memmem::find_iter(json, br"\uD")) {
        let is_lone = match surrogate_at(json, at) {
            Some(Half::High) => surrogate_at(json, at + ESCAPE_BYTES) != Some(Half::Low),
            Some(Half::Low) => at.checked_sub(ESCAPE_BYTES).and_then(|at| surrogate_at(json, at)) != Some(Half::High),
            None => false,
        };
        if is_lone {
            mended.to_mut()[at..at + ESCAPE_BYTES].copy_from_slice(br"\ufffd");
        }
    }
    mended
}

/// [`well_formed`] for text.
pub fn well_formed_str(json: &str) -> Cow<'_, str> {
    match well_formed(json.as_bytes()) {
        Cow::Borrowed(_) => json.into(),
        Cow::Owned(mended) => String::from_utf8_lossy(&mended).into_owned().into(),
    }
}

#[derive(PartialEq)]
enum Half {
    High,
    Low,
}

fn surrogate_at(json: &[u8], at: usize) -> Option<Half> {
    let digits = json.get(at..at + ESCAPE_BYTES)?.strip_prefix(br"\u")?;
    let half = match u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()? {
        0xd800..0xdc00 => Half::High,
        0xdc00..0xe000 => Half::Low,
        _ => return None,
    };
    let backslashes_before = json[..at].iter().rev().take_while(|byte| **byte == b'\\').count();
    (backslashes_before % 2 == 0).then_some(half)
}

/// The plain spelling of a whole number that is written like `100.0` or `1e3`.
pub fn integer(number: &str) -> Option<String> {
    /// Above this, a float may not be the number that was written.
    const MAX_EXACT: f64 = (1_u64 << 53) as f64;
    if let Some((whole, fraction)) = number.split_once('.')
        && fraction.bytes().all(|digit| digit == b'0')
    {
        return whole.parse::<i128>().ok().map(|whole| whole.to_string());
    }
    let value: f64 = number.parse().ok().filter(|_| number.contains(['e', 'E']))?;
    (value.fract() == 0.0 && value.abs() < MAX_EXACT).then(|| (value as i64).to_string())
}

fn with_integers(json: &str) -> String {
    splice(json, scalars(json).filter_map(|range| Some((range.clone(), integer(&json[range])?))))
}

/// Where the strings, with their quotation marks, and the numbers of some JSON lie. Keys are strings too.
pub fn scalars(json: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = json.as_bytes();
    let mut end = 0;
    iter::from_fn(move || {
        let start = end + bytes.get(end..)?.iter().position(|byte| matches!(byte, b'"' | b'-' | b'0'..=b'9'))?;
        end = start + 1;
        if bytes[start] != b'"' {
            end += bytes[end..].iter().take_while(|byte| b"0123456789.eE+-".contains(byte)).count();
            return Some(start..end);
        }
        loop {
            end += memchr2(b'"', b'\\', bytes.get(end..)?)? + 1;
            if bytes[end - 1] == b'"' {
                return Some(start..end);
            }
            end += 1;
        }
    })
}

/// The text with these ranges replaced. They must be in order, and must not overlap.
pub fn splice(text: &str, edits: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let mut spliced = String::with_capacity(text.len());
    let mut copied = 0;
    for (range, replacement) in edits {
        spliced.push_str(&text[copied..range.start]);
        spliced.push_str(&replacement);
        copied = range.end;
    }
    spliced + &text[copied..]
}

/// Where a slice of `text` lies in it.
pub fn range_in(text: &[u8], slice: &[u8]) -> Range<usize> {
    let start = slice.as_ptr().addr() - text.as_ptr().addr();
    start..start + slice.len()
}
