//! How long one call may take.

use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Longer than any call, and short enough to add to any instant.
const MAX_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);

/// How long one call may take. In a configuration each is in seconds, with a fraction if need be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Timeouts {
    /// For each connection, with its look-up and handshake: 30 s by default.
    #[serde(with = "seconds", skip_serializing_if = "Option::is_none")]
    pub connect: Option<Duration>,
    /// Until the first content, and for a silence while the model reasons or may write a tool call: 300 s by default.
    #[serde(with = "seconds", skip_serializing_if = "Option::is_none")]
    pub first_token: Option<Duration>,
    /// For any other silence: 60 s by default.
    #[serde(with = "seconds", skip_serializing_if = "Option::is_none")]
    pub idle: Option<Duration>,
    /// For a short reply, such as a model list or an error: 30 s by default.
    #[serde(with = "seconds", skip_serializing_if = "Option::is_none")]
    pub read: Option<Duration>,
    /// For the whole call, even while nobody reads its events: an hour by default.
    #[serde(with = "seconds", skip_serializing_if = "Option::is_none")]
    pub total: Option<Duration>,
}

/// [`Timeouts`] with the defaults filled in.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "`Timeouts` documents them")]
pub struct Waits {
    pub connect: Duration,
    pub first_token: Duration,
    pub idle: Duration,
    pub read: Duration,
    pub total: Duration,
}

impl Timeouts {
    /// What the short form `timeout` means: the same time for `connect`, `idle` and `read`.
    pub fn short(time: Duration) -> Self {
        Self { connect: Some(time), idle: Some(time), read: Some(time), ..Self::default() }
    }

    /// These timeouts, with those that are not set taken from `other`.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self {
            connect: self.connect.or(other.connect),
            first_token: self.first_token.or(other.first_token),
            idle: self.idle.or(other.idle),
            read: self.read.or(other.read),
            total: self.total.or(other.total),
        }
    }

    /// The same with the defaults filled in.
    pub fn waits(&self) -> Waits {
        let or = |time: Option<Duration>, seconds| time.unwrap_or(Duration::from_secs(seconds)).min(MAX_TIMEOUT);
        Waits {
            connect: or(self.connect, 30),
            first_token: or(self.first_token, 300),
            idle: or(self.idle, 60),
            read: or(self.read, 30),
            total: or(self.total, 3600),
        }
    }
}

/// One timeout as a configuration gives it, for `#[serde(with)]`.
pub mod seconds {
    use super::{Deserialize, Deserializer, Duration, MAX_TIMEOUT, Serialize, Serializer};

    /// `Duration::MAX` would round up to a number that can't be read back.
    pub fn serialize<S: Serializer>(time: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
        time.map(|time| time.min(MAX_TIMEOUT).as_secs_f64()).serialize(serializer)
    }

    /// Refuses 0, which would fail every call.
    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
        let Some(seconds) = Option::<f64>::deserialize(deserializer)? else { return Ok(None) };
        match Duration::try_from_secs_f64(seconds) {
            Ok(time) if !time.is_zero() => Ok(Some(time)),
            _ => Err(serde::de::Error::custom("a timeout is a number of seconds above 0")),
        }
    }
}
