//! Clients' keys, of which only digests are kept.

use std::{
    fmt,
    hash::{Hash, Hasher},
    ops::Not,
};

use serde::{Deserialize, Deserializer, Serialize, de::Error};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::{KeyBudget, KeyRate, platform::Date};

/// A key that clients may present.
///
/// It is read from `key` or from `sha256`, the key's digest in hexadecimal. It serialises as the digest, which admits
/// the same clients and is no key itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "WrittenKey")]
pub struct ClientKey {
    /// What the log calls its holder. Keys of one name share their usage, so a key can be replaced.
    pub name: String,
    #[serde(rename = "sha256")]
    pub(crate) digest: KeyDigest,
    /// The names that it may ask for, in which `*` stands for any text. If absent, it may ask for any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub models: Option<Vec<String>>,
    /// How fast it may call.
    #[serde(skip_serializing_if = "KeyRate::is_unlimited")]
    pub rate: KeyRate,
    /// What it may spend.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<KeyBudget>,
    /// The last day on which it works, in UTC.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<Date>,
    /// Whether it may read the metrics, and every key's usage.
    #[serde(skip_serializing_if = "Not::not")]
    pub admin: bool,
}

impl ClientKey {
    /// A named key. Only its digest is kept, and an empty one matches nothing.
    pub fn new(name: impl Into<String>, key: &str) -> Self {
        Self {
            name: name.into(),
            digest: KeyDigest::of(key.as_bytes()),
            models: None,
            rate: KeyRate::default(),
            budget: None,
            expires: None,
            admin: false,
        }
    }

    /// Whether what a request asks for can get it refused.
    pub(crate) fn limits_calls(&self) -> bool {
        self.models.is_some() || self.budget.is_some() || self.rate.tokens_per_minute.is_some()
    }

    pub(crate) fn has_dollar_budget(&self) -> bool {
        self.budget.is_some_and(|budget| budget.usd.is_some())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenKey {
    name: String,
    #[serde(default, deserialize_with = "digest_of_key")]
    key: Option<KeyDigest>,
    sha256: Option<KeyDigest>,
    #[serde(default, deserialize_with = "present")]
    models: Option<Vec<String>>,
    #[serde(default)]
    rate: KeyRate,
    #[serde(default, deserialize_with = "present")]
    budget: Option<KeyBudget>,
    #[serde(default, deserialize_with = "day")]
    expires: Option<Date>,
    #[serde(default)]
    admin: bool,
}

impl TryFrom<WrittenKey> for ClientKey {
    type Error = &'static str;

    fn try_from(written: WrittenKey) -> Result<Self, Self::Error> {
        let WrittenKey { name, key, sha256, models, rate, budget, expires, admin } = written;
        let digest = key.xor(sha256).ok_or("a key has either `key` or `sha256`")?;
        budget.iter().try_for_each(KeyBudget::check)?;
        Ok(Self { name, digest, models, rate, budget, expires, admin })
    }
}

/// A limit that is written but left empty must not read as no limit.
fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// A time of day is refused, since the key would outlast it.
fn day<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Date>, D::Error> {
    let text = String::deserialize(deserializer)?;
    let day = text.trim().parse().ok().filter(|day: &Date| day.to_string() == text.trim());
    day.map(Some).ok_or_else(|| D::Error::custom("must be a day, such as 2027-06-30"))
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

impl Eq for KeyDigest {}

impl Hash for KeyDigest {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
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
