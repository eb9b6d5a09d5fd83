//! Clients' keys, of which only digests are kept.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de::Error};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

/// A key that clients may present.
///
/// It is read from `key` or from `sha256`, the key's digest in hexadecimal. It serialises as the digest, which admits
/// the same clients and is no key itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "WrittenKey")]
pub struct ClientKey {
    /// What the log calls its holder.
    pub name: String,
    #[serde(rename = "sha256")]
    pub(crate) digest: KeyDigest,
}

impl ClientKey {
    /// A named key. Only its digest is kept, and an empty one matches nothing.
    pub fn new(name: impl Into<String>, key: &str) -> Self {
        Self { name: name.into(), digest: KeyDigest::of(key.as_bytes()) }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenKey {
    name: String,
    #[serde(default, deserialize_with = "digest_of_key")]
    key: Option<KeyDigest>,
    sha256: Option<KeyDigest>,
}

impl TryFrom<WrittenKey> for ClientKey {
    type Error = &'static str;

    fn try_from(written: WrittenKey) -> Result<Self, Self::Error> {
        let digest = written.key.xor(written.sha256).ok_or("a key has either `key` or `sha256`")?;
        Ok(Self { name: written.name, digest })
    }
}

fn digest_of_key<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<KeyDigest>, D::Error> {
    match String::deserialize(deserializer)?.trim_ascii() {
        "" => Err(D::Error::custom("the key is empty")),
        key if !key.bytes().all(|byte| byte.is_ascii_graphic()) => {
            Err(D::Error::custom("a key is sent in a header, so it must be ASCII with no spaces"))
        }
        key => Ok(Some(KeyDigest::of(key.as_bytes()))),
    }
}

/// Digests have one length, so the time that comparing them takes says nothing of a key, not even how long it is.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct KeyDigest([u8; 32]);

impl KeyDigest {
    pub fn of(key: &[u8]) -> Self {
        Self(Sha256::digest(key.trim_ascii()).into())
    }
}

impl PartialEq for KeyDigest {
    fn eq(&self, other: &Self) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}

impl From<KeyDigest> for String {
    fn from(digest: KeyDigest) -> Self {
        hex::encode(digest.0)
    }
}

impl TryFrom<String> for KeyDigest {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        hex::FromHex::from_hex(text).map(Self).map_err(|_| "must be 64 hexadecimal digits")
    }
}

impl fmt::Debug for KeyDigest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("<hidden>")
    }
}
