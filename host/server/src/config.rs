//! The `server` section of the configuration.

use std::{fmt, num::NonZeroU32, time::Duration};

use serde::{Deserialize, Deserializer, de::Error};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

/// Who may use a [`Server`](crate::Server), and its limits. In a file, times are in seconds.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ServerConfig {
    /// The keys that clients may present. With none, only programs on this machine are served.
    pub keys: Vec<ClientKey>,
    /// Serves every request that has no key, whatever its `Host` and `Origin`. It is for a server that is mounted
    /// behind checks of your own, and can't be set in a file.
    #[serde(skip)]
    pub checked_upstream: bool,
    /// The largest request body. 64 by default, which fits a 20 MB image or an hour of MP3.
    pub max_body_mib: NonZeroU32,
    /// The most requests at once, streams included; more get a 503. 8,192 by default.
    pub max_requests: NonZeroU32,
    /// The most open connections; more get a 503. 16,384 by default, which leaves room for idle ones.
    pub max_connections: NonZeroU32,
    /// How long a connection may take to send a request's head, and so how long it may idle. 30 s by default.
    #[serde(deserialize_with = "seconds")]
    pub header_timeout: Duration,
    /// How long a request's body may take to arrive. 120 s by default.
    #[serde(deserialize_with = "seconds")]
    pub body_timeout: Duration,
    /// How long a stream may be silent before it gets a ping. It is also how long the head of a stream is held back so
    /// that an error can be an HTTP error. 15 s by default: load balancers cut at 30 s or more.
    #[serde(deserialize_with = "seconds")]
    pub ping_interval: Duration,
    /// How long open requests get to finish at shutdown. 600 s by default, the official SDKs' own timeout.
    #[serde(deserialize_with = "seconds")]
    pub shutdown_timeout: Duration,
}

impl Default for ServerConfig {
    fn default() -> Self {
        let count = |count| NonZeroU32::new(count).unwrap_or(NonZeroU32::MIN);
        Self {
            keys: Vec::new(),
            checked_upstream: false,
            max_body_mib: count(64),
            max_requests: count(8192),
            max_connections: count(16_384),
            header_timeout: Duration::from_secs(30),
            body_timeout: Duration::from_secs(120),
            ping_interval: Duration::from_secs(15),
            shutdown_timeout: Duration::from_secs(600),
        }
    }
}

/// A key that clients may present.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClientKey {
    /// What the log calls its holder.
    pub name: String,
    key: KeyDigest,
}

impl ClientKey {
    /// A named key. Only its digest is kept, and an empty one matches nothing.
    pub fn new(name: impl Into<String>, key: &str) -> Self {
        Self { name: name.into(), key: KeyDigest::of(key.as_bytes()) }
    }

    pub(crate) fn matches(&self, presented: &KeyDigest) -> bool {
        self.key.0.ct_eq(&presented.0).into()
    }
}

/// Digests have one length, so the time that comparing them takes says nothing of a key, not even how long it is.
#[derive(Clone)]
pub(crate) struct KeyDigest([u8; 32]);

impl KeyDigest {
    pub fn of(key: &[u8]) -> Self {
        Self(Sha256::digest(key.trim_ascii()).into())
    }
}

impl<'de> Deserialize<'de> for KeyDigest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match String::deserialize(deserializer)?.trim_ascii() {
            "" => Err(D::Error::custom("the key is empty")),
            key if !key.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Err(D::Error::custom("a key is sent in a header, so it must be ASCII with no spaces"))
            }
            key => Ok(Self::of(key.as_bytes())),
        }
    }
}

impl fmt::Debug for KeyDigest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("<hidden>")
    }
}

fn seconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    match f64::deserialize(deserializer)? {
        seconds @ 0.001..=86_400.0 => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(D::Error::custom("must be from 0.001 to 86400 seconds")),
    }
}
