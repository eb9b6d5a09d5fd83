//! What an adapter says about itself. All of it is shortened and escaped, and none of it grants anything.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;
use serde_json::Value;
use tolmach_core::{Extra, JobKind, Profile};

/// What an adapter is, and what it would like to be granted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Description {
    /// Its wire protocol, such as `openai`.
    pub kind: String,
    /// Its own version.
    pub version: String,
    /// The jobs that it both claims and exports.
    pub jobs: Vec<JobKind>,
    /// The JSON Schema of its `options`, if it declares one: an object of at most 64 KiB that refers to nothing outside
    /// itself. Each title and description is one printable line.
    pub options_schema: Option<Value>,
    /// The model that it suggests for each job, which a provider uses if the operator names none.
    pub default_models: BTreeMap<JobKind, String>,
    /// Its [capabilities](tolmach_core::capability).
    pub capabilities: Vec<String>,
    /// What it would like.
    pub asks: Asks,
    /// What else it says: at most 16 KiB.
    #[serde(skip_serializing_if = "Extra::is_empty")]
    pub extra: Extra,
}

impl Description {
    /// The part of a provider's profile that the adapter decides.
    pub fn profile(&self) -> Profile {
        let kind = self.kind.clone();
        let jobs = self.jobs.clone();
        let capabilities = Some(self.capabilities.clone());
        Profile { kind, jobs, capabilities, extra: self.extra.clone(), ..Profile::default() }
    }
}

/// What an adapter would like to be granted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Asks {
    /// Its vendor's usual address.
    pub base_url: Option<String>,
    /// The routes for each job.
    pub routes: BTreeMap<JobKind, Vec<String>>,
    /// How its vendor wants the key.
    pub auth: Option<AuthAsk>,
    /// With the scheme `token`, the [`TokenExchange`](crate::TokenExchange) as the adapter wrote it, unchecked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<serde_json::Value>,
    /// Request headers.
    pub headers: Vec<String>,
    /// The names of files to read.
    pub files: Vec<String>,
    /// Limits and timeouts, by names such as `limits.requests`.
    pub limits: BTreeMap<String, u64>,
}

/// How a vendor wants its key, in the adapter's words.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct AuthAsk {
    /// `none`, `bearer`, `header`, `query`, `sigv4` or `token`.
    pub scheme: String,
    /// The header, the query parameter or the signing name.
    pub name: Option<String>,
    /// What stands before the key in a header.
    pub prefix: Option<String>,
}

/// Something that is wrong with a provider's settings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SettingProblem {
    /// Where, such as `base_url` or `options.region`.
    pub setting: Option<String>,
    /// What.
    pub message: String,
}

impl fmt::Display for SettingProblem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.setting {
            Some(setting) => write!(formatter, "{setting}: {}", self.message),
            None => formatter.write_str(&self.message),
        }
    }
}
