//! Serde's errors in the words of a configuration file. None quotes a value that could be a key.

use std::fmt;

use serde::de::{self, Expected, Unexpected};

/// The first thing that is wrong with a document.
#[derive(Debug, thiserror::Error)]
pub(super) enum ReadError {
    #[error("`{0}` is missing")]
    Missing(&'static str),
    /// A key or a value is not what its place takes.
    #[error("{0}")]
    Unexpected(String),
    /// A type's own check failed, which may be for want of a part that was skipped.
    #[error("{0}")]
    Invalid(String),
}

impl ReadError {
    pub fn expected(what: impl fmt::Display, found: &str) -> Self {
        Self::Unexpected(format!("expected {what}, found {found}"))
    }
}

impl de::Error for ReadError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Invalid(message.to_string())
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Unit | Unexpected::Option => "nothing",
            Unexpected::Bool(_) => "true or false",
            Unexpected::Unsigned(_) | Unexpected::Signed(_) | Unexpected::Float(_) => "a number",
            Unexpected::Seq => "a list",
            Unexpected::Map => "a mapping",
            _ => "text",
        };
        Self::expected(expected, found)
    }

    fn invalid_value(_: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::Invalid(format!("out of range: expected {expected}"))
    }

    fn unknown_variant(word: &str, known: &'static [&'static str]) -> Self {
        Self::Unexpected(format!("`{}` is not known; {}", redacted(word), nearest(word, known)))
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Self::Unexpected(format!("unknown key; {}", nearest(key, known)))
    }

    fn missing_field(key: &'static str) -> Self {
        Self::Missing(key)
    }
}

/// Suggests the known word that was probably meant, or else lists them all.
pub(crate) fn nearest(word: &str, known: &[impl AsRef<str>]) -> String {
    let word: String = word.to_lowercase().chars().take(64).collect();
    let likeness = |other: &str| strsim::jaro_winkler(&word, other).max(strsim::sorensen_dice(&word, other));
    let scored = known.iter().map(|other| (likeness(other.as_ref()), other.as_ref()));
    match scored.max_by(|one, other| one.0.total_cmp(&other.0)) {
        Some((score, best)) if score >= 0.8 => format!("did you mean `{best}`?"),
        Some(_) => format!("expected one of {}", known.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(", ")),
        None => "none is expected here".into(),
    }
}

/// A user's word for a message. One that may be a key in the wrong place is cut short.
pub(crate) fn redacted(word: &str) -> String {
    let is_random = |run: &str| {
        run.len() >= 24 || run.len() >= 12 && run.contains(char::is_numeric) && run.contains(char::is_alphabetic)
    };
    if word.len() > 64 || word.split(|c: char| !c.is_alphanumeric()).any(is_random) {
        let start = word.split([':', '=', ' ']).next().filter(|start| start.len() < word.len().min(12));
        return start.map_or_else(|| word.chars().take(3).collect(), String::from) + "…";
    }
    word.into()
}
