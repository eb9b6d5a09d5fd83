//! A key, and the spellings in which a vendor might send it back.

use std::{fmt, str::FromStr, sync::Arc};

use memchr::memmem::Finder;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Deserializer, de::Error};

/// Shorter keys are placeholders, such as `ollama`. Searching for them would alter honest answers.
const MIN_SEARCHED_BYTES: usize = 16;
const MAX_KEY_BYTES: usize = 16 * 1024;
const UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A key. It can be deserialised, but not displayed or serialised, and its `Debug` form hides it.
///
/// ```compile_fail,E0277
/// serde_json::to_string(&tolmach_policy::Secret::new("sk-123").unwrap());
/// ```
#[derive(Clone)]
pub struct Secret(Arc<Spellings>);

struct Spellings {
    text: String,
    searched: Vec<Finder<'static>>,
}

/// Why a text can't be a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum InvalidSecret {
    #[error("the key is empty")]
    Empty,
    #[error("the key has a line break, an invisible character or one that is not ASCII inside it")]
    Character,
    #[error("the key is longer than {MAX_KEY_BYTES} bytes")]
    TooLong,
}

impl Secret {
    /// Takes a key, without the white space and byte order mark that copying and saving add.
    pub fn new(text: &str) -> Result<Self, InvalidSecret> {
        let text = text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}');
        match text.len() {
            0 => return Err(InvalidSecret::Empty),
            1..=MAX_KEY_BYTES => {}
            _ => return Err(InvalidSecret::TooLong),
        }
        if !text.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ') {
            return Err(InvalidSecret::Character);
        }
        // The parts count too, since those of `ID:SECRET:TOKEN` travel apart.
        let parts = [text].into_iter().chain(text.split(':')).filter(|part| part.len() >= MIN_SEARCHED_BYTES);
        let mut searched: Vec<Finder<'static>> = Vec::new();
        for spelling in parts.flat_map(|part| [part.to_owned(), percent_encoded(part), part.replace('/', "\\/")]) {
            if searched.iter().all(|known| known.needle() != spelling.as_bytes()) {
                searched.push(Finder::new(&spelling).into_owned());
            }
        }
        Ok(Self(Arc::new(Spellings { text: text.into(), searched })))
    }

    /// The key itself.
    pub fn expose(&self) -> &str {
        &self.0.text
    }

    /// The same key, which is scrubbed together with another secret.
    #[must_use]
    pub fn also_hiding(&self, other: &Self) -> Self {
        let is_new = |finder: &&Finder| self.spellings().all(|known| known != finder.needle());
        let searched = self.0.searched.iter().chain(other.0.searched.iter().filter(is_new)).cloned().collect();
        Self(Arc::new(Spellings { text: self.0.text.clone(), searched }))
    }

    pub(crate) fn spellings(&self) -> impl Iterator<Item = &[u8]> {
        self.0.searched.iter().map(Finder::needle)
    }

    pub(crate) fn is_in(&self, bytes: &[u8]) -> bool {
        self.0.searched.iter().any(|finder| finder.find(bytes).is_some())
    }

    pub(crate) fn is_in_lowercase(&self, text: &str) -> bool {
        self.spellings().any(|key| text.as_bytes().windows(key.len()).any(|window| window.eq_ignore_ascii_case(key)))
    }

    /// Overwrites each occurrence with stars. The length stays, so framing stays valid.
    pub(crate) fn erase(&self, bytes: &mut [u8]) {
        for finder in &self.0.searched {
            let mut rest = &mut *bytes;
            while let Some(at) = finder.find(rest) {
                let (done, next) = rest.split_at_mut(at + finder.needle().len());
                done.split_at_mut(at).1.fill(b'*');
                rest = next;
            }
        }
    }
}

pub(crate) fn percent_encoded(text: &str) -> String {
    utf8_percent_encode(text, UNRESERVED).to_string()
}

impl FromStr for Secret {
    type Err = InvalidSecret;

    fn from_str(text: &str) -> Result<Self, InvalidSecret> {
        Self::new(text)
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret(…)")
    }
}
