//! What vendors' JSON writers produce and serde refuses: a byte order mark, half an emoji, `100.0` for a count.

use std::borrow::Cow;

pub(crate) const ESCAPE_BYTES: usize = r"\ud83d".len();

/// The text without the fault that the error may be about, or `None` if it has no such fault.
///
/// What is read may borrow from it, so a copy is leaked. That is rare, and ends with the call's instance.
#[cold]
pub(super) fn after<'a>(error: &serde_json::Error, json: &'a str) -> Option<&'a str> {
    if let Some(rest) = json.strip_prefix('\u{feff}') {
        return Some(rest);
    }
    if let Cow::Owned(mended) = well_formed(json) {
        return Some(mended.leak());
    }
    let wants_integer = error.is_data() && error.to_string().starts_with("invalid type: floating point");
    let mended = wants_integer.then(|| without_zero_fractions(json))?;
    (mended.len() < json.len()).then(|| &*mended.leak())
}

/// The same JSON with `\ufffd` for each lone surrogate.
pub(crate) fn well_formed(json: &str) -> Cow<'_, str> {
    let unit = |at: usize| escaped_unit(json, at);
    let mut mended = Cow::Borrowed(json);
    let mut at = 0;
    while let Some(offset) = json.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += offset;
        match unit(at) {
            Some(0xd800..0xdc00) if matches!(unit(at + ESCAPE_BYTES), Some(0xdc00..0xe000)) => at += ESCAPE_BYTES,
            Some(0xd800..0xe000) => mended.to_mut().replace_range(at..at + ESCAPE_BYTES, r"\ufffd"),
            _ => {}
        }
        at += 2;
    }
    mended
}

/// The UTF-16 code unit of the `\u` escape that starts there.
pub(crate) fn escaped_unit(json: &str, at: usize) -> Option<u16> {
    u16::from_str_radix(json.get(at..at + ESCAPE_BYTES)?.strip_prefix(r"\u")?, 16).ok()
}

fn without_zero_fractions(json: &str) -> String {
    let mut mended = String::with_capacity(json.len());
    let mut is_in_string = false;
    let mut characters = json.chars();
    while let Some(character) = characters.next() {
        if character == '.' && !is_in_string {
            let rest = characters.as_str().trim_start_matches('0');
            if !rest.starts_with(|next: char| next.is_ascii_alphanumeric()) {
                characters = rest.chars();
                continue;
            }
        }
        mended.push(character);
        match character {
            '"' => is_in_string = !is_in_string,
            '\\' => mended.extend(characters.next()),
            _ => {}
        }
    }
    mended
}
