//! Takes what is left of a key out of an error, where vendors quote it as `sk-proj-****1a2B`.

use std::collections::HashSet;

use http::StatusCode;
use memchr::memmem;

use crate::Secret;

/// A word that shares this much with the key is part of it, masked or not.
const TELLING_RUN: usize = 8;
/// What vendors usually leave visible at either end.
const END: usize = 4;
const MASKS: [&str; 6] = ["**", "..", "…", "•", "xxx", "XXX"];

/// Overwrites the key in a whole error body or header, and every word that shows some of it.
pub fn scrub_masked(text: &mut [u8], status: StatusCode, key: &Secret) {
    key.erase(text);
    if status.is_success() {
        return;
    }
    let about_the_key = matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
    let runs: HashSet<_> = key.spellings().flat_map(|key| key.windows(TELLING_RUN)).collect();
    for word in text.split_mut(|&byte| !is_in_word(byte)) {
        let has = |part: Option<&[u8]>| part.is_some_and(|part| memmem::find(word, part).is_some());
        let masked = MASKS.iter().any(|mask| has(Some(mask.as_bytes())));
        let shows_an_end = |length| {
            key.spellings().any(|key| has(key.get(..length)) || has(key.get(key.len().saturating_sub(length)..)))
        };
        if word.windows(TELLING_RUN).any(|run| runs.contains(run))
            || (masked || about_the_key) && shows_an_end(END)
            || masked && about_the_key && shows_an_end(1)
        {
            word.fill(b'*');
        }
    }
}

/// Words end at white space and at JSON's punctuation, so that overwriting one leaves a string a string.
fn is_in_word(byte: u8) -> bool {
    !byte.is_ascii_whitespace() && !b"\"'`,:;{}[]()<>".contains(&byte)
}
