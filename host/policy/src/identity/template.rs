//! The placeholders in an exchange's fields and headers.

use base64::{Engine, engine::general_purpose::STANDARD};

use crate::secrets::{Secret, percent_encoded};

#[derive(Clone, Copy, PartialEq)]
pub enum Placeholder {
    Key,
    Id,
    Secret,
    Basic,
    Uuid,
}

impl Placeholder {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "key" => Self::Key,
            "id" => Self::Id,
            "secret" => Self::Secret,
            "basic" => Self::Basic,
            "uuid" => Self::Uuid,
            _ => return None,
        })
    }

    pub fn is_secret(self) -> bool {
        matches!(self, Self::Key | Self::Secret | Self::Basic)
    }

    /// Its text, unless that needs a key of two parts and this has one.
    pub fn value(self, key: &Secret, random: u128) -> Option<String> {
        let parts = key.expose().split_once(':');
        match self {
            Self::Key => Some(key.expose().into()),
            Self::Id => parts.map(|(id, _)| id.into()),
            Self::Secret => parts.map(|(_, secret)| secret.into()),
            // RFC 6749, section 2.3.1, has each part encoded first.
            Self::Basic => parts.map(|(id, secret)| STANDARD.encode([id, secret].map(percent_encoded).join(":"))),
            Self::Uuid => Some(uuid(random)),
        }
    }
}

/// Replaces each `{word}`, in one pass, so that a value is never read as a template. Other braces are text.
pub fn fill(template: &str, mut value: impl FnMut(&str) -> Option<String>) -> Option<String> {
    let is_word = |name: &str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    let mut pieces = template.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}').filter(|(name, _)| is_word(name)) {
            Some((name, rest)) => filled.extend([value(name)?.as_str(), rest]),
            None => filled.extend(["{", piece]),
        }
    }
    Some(filled)
}

/// A UUID of version 4.
fn uuid(random: u128) -> String {
    let bits = random & !(0xf << 76 | 0x3 << 62) | 0x4 << 76 | 0x2 << 62;
    let mut text = format!("{bits:032x}");
    for at in [20, 16, 12, 8] {
        text.insert(at, '-');
    }
    text
}
