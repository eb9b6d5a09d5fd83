//! Text inside base64, as in a Kubernetes secret or a mail's source.

use std::{ops::Range, sync::LazyLock};

use base64::{
    Engine,
    alphabet::STANDARD,
    engine::{GeneralPurpose, general_purpose::NO_PAD},
};
use regex::Regex;

/// Wrapped lines, or one run in either alphabet.
static RUN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:[A-Za-z0-9+/]{64,}\r?\n)+[A-Za-z0-9+/]*=*|[A-Za-z0-9+/_-]{10,}=*").expect("it is valid")
});
const LENIENT: GeneralPurpose = GeneralPurpose::new(&STANDARD, NO_PAD.with_decode_allow_trailing_bits(true));
/// An ordinary word soon decodes to bytes that are not text.
const MIN_TEXT_BYTES: usize = 7;

/// Each run of base64 that starts as text, with that text.
pub(super) fn texts(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    RUN.find_iter(text).filter_map(|run| Some((run.range(), decoded(run.as_str())?)))
}

fn decoded(run: &str) -> Option<String> {
    let mut digits = run.replace(['\r', '\n', '='], "").replace('-', "+").replace('_', "/");
    if digits.len() % 4 == 1 {
        digits.pop();
    }
    let bytes = LENIENT.decode(digits).ok()?;
    let text = bytes.utf8_chunks().next()?.valid();
    (text.len() >= MIN_TEXT_BYTES).then(|| text.into())
}
