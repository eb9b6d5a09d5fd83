//! Takes what is left of a key out of an error, where vendors quote it as `sk-proj-****1a2B`.

use std::collections::HashSet;

use http::StatusCode;
use memchr::memmem;

use super::secret::Secret;

/// A word that shares this much with the key is part of it, masked or not.
const MIN_SHARED_BYTES: usize = 8;
/// What vendors usually leave visible at either end.
const VISIBLE_END_BYTES: usize = 4;
const MASKS: [&str; 8] = ["**", "..", "…", "•", r"\u2026", r"\u2022", "xxx", "XXX"];

/// Overwrites the key in a whole error body or header, and every word that shows some of it.
pub fn scrub_masked(text: &mut [u8], status: StatusCode, key: &Secret) {
    key.erase(text);
    if status.is_success() {
        return;
    }
    let about_the_key = matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
    let runs: HashSet<_> = key.spellings().flat_map(|key| key.windows(MIN_SHARED_BYTES)).collect();
    for word in text.split_mut(|&byte| !is_in_word(byte)) {
        // Backslashes at the end may escape the quotation mark that follows.
        let word = without_last(word, b'\\');
        let has = |part: Option<&[u8]>| part.is_some_and(|part| memmem::find(word, part).is_some());
        let shows_an_end = |length| {
            key.spellings().any(|key| has(key.get(..length)) || has(key.get(key.len().saturating_sub(length)..)))
        };
        let shows_the_key = word.windows(MIN_SHARED_BYTES).any(|run| runs.contains(run))
            || (about_the_key || is_masked(word)) && shows_an_end(VISIBLE_END_BYTES)
            || about_the_key && is_masked(word) && shows_an_end(2);
        // Dots at the end of a word are just as likely to be prose.
        if shows_the_key || about_the_key && is_masked(without_last(word, b'.')) {
            word.fill(b'*');
        }
    }
}

/// Words end at white space and at JSON's punctuation, so that overwriting one leaves a string a string.
fn is_in_word(byte: u8) -> bool {
    !byte.is_ascii_whitespace() && !b"\"'`,:;{}[]()<>".contains(&byte)
}

fn is_masked(word: &[u8]) -> bool {
    MASKS.iter().any(|mask| memmem::find(word, mask.as_bytes()).is_some())
}

fn without_last(word: &mut [u8], last: u8) -> &mut [u8] {
    let end = word.iter().rposition(|&byte| byte != last).map_or(0, |at| at + 1);
    word.split_at_mut(end).0
}
