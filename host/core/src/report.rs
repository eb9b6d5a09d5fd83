//! What happened on the way to an answer.

use std::time::{Duration, Instant};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{ErrorCode, Usage};

/// One attempt at one provider.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Attempt {
    /// The provider's name.
    pub provider: String,
    /// The model that was asked for.
    pub model: Option<String>,
    /// How it failed; absent if it succeeded.
    pub code: Option<ErrorCode>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// When it began; absent if the provider was skipped. It is not serialised.
    #[serde(skip)]
    pub began: Option<Instant>,
    /// How long it took.
    #[serde(rename = "elapsed_ms", serialize_with = "to_ms", deserialize_with = "from_ms")]
    #[cfg_attr(feature = "schema", schemars(with = "u64"))]
    pub elapsed: Duration,
    /// What it consumed, also if it failed.
    pub usage: Usage,
    /// Whether it ended before the vendor's last count, so that its usage and cost are the host's estimate.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
    /// In US dollars: the vendor's figure, or else one from the configured prices.
    pub cost_usd: Option<f64>,
    /// What the adapter did; absent if the provider is not sandboxed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<SandboxReport>,
}

/// What an adapter did in one call, as the host saw it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SandboxReport {
    /// The fuel that it burned: about one unit an instruction.
    pub fuel: u64,
    /// The most that its memories and tables held, in bytes.
    pub peak_memory: u64,
    /// The requests that the host sent for it.
    pub requests: u32,
    /// What the host refused it.
    pub denials: Vec<String>,
    /// The end of what it printed, such as a panic's message, escaped and without the key. It may hold prompts, so it is
    /// never serialised, and is logged only on request.
    #[serde(skip)]
    pub output: String,
}

fn to_ms<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    time.as_millis().serialize(serializer)
}

fn from_ms<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    u64::deserialize(deserializer).map(Duration::from_millis)
}

pub(crate) fn to_optional_ms<S: Serializer>(time: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
    time.map(|time| time.as_millis()).serialize(serializer)
}

pub(crate) fn from_optional_ms<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    Ok(Option::deserialize(deserializer)?.map(Duration::from_millis))
}
