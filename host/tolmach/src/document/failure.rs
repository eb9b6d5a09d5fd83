//! Serde's errors in the words of a configuration file. None quotes a value that could be a key.

use std::fmt;

use serde::de::{self, Expected, Unexpected};

/// The first thing that is wrong with a document.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(super) struct Failure {
    pub message: String,
    /// The positions that lead to the value, innermost first.
    pub trail: Vec<usize>,
    /// The key that the value lacks, if that is what is wrong.
    pub missing: Option<&'static str>,
}

impl Failure {
    /// The same failure, seen from the list or mapping that has its value at this position.
    pub fn at(mut self, position: usize) -> Self {
        self.trail.push(position);
        self
    }

    pub fn expected(what: impl fmt::Display, found: impl fmt::Display) -> Self {
        de::Error::custom(format_args!("expected {what}, found {found}"))
    }
}

impl de::Error for Failure {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self { message: message.to_string(), trail: Vec::new(), missing: None }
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
        Self::custom(format_args!("out of range: expected {expected}"))
    }

    fn unknown_variant(word: &str, known: &'static [&'static str]) -> Self {
        Self::custom(format_args!("`{}` is not known; {}", shown(word), nearest(word, known)))
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Self::custom(format_args!("unknown key; {}", nearest(key, known)))
    }

    fn missing_field(key: &'static str) -> Self {
        Self { missing: Some(key), ..Self::custom(format_args!("`{key}` is missing")) }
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
pub(crate) fn shown(word: &str) -> String {
    let is_random = |run: &str| {
        run.len() >= 24 || run.len() >= 12 && run.contains(char::is_numeric) && run.contains(char::is_alphabetic)
    };
    if word.len() > 64 || word.split(|c: char| !c.is_alphanumeric()).any(is_random) {
        let start = word.split([':', '=', ' ']).next().filter(|start| start.len() < word.len().min(12));
        return start.map_or_else(|| word.chars().take(3).collect(), String::from) + "…";
    }
    word.into()
}
