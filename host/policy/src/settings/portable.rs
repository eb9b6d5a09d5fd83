//! One provider's settings as JSON, for an adapter that runs somewhere else. The key is never among them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tolmach_core::{JobKind, Json, ModelFacts};

use super::{defaults::Defaults, limits::Limits, timeouts::Timeouts};

/// What is built into a packed adapter. Each field is the provider's setting of the same name.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the provider's settings document them")]
pub struct PortableSettings {
    pub name: String,
    pub provider_type: String,
    /// [`GrantSettings`](crate::GrantSettings). They stay text, so that only the guard carries the code that reads URLs.
    pub grant: Json,
    /// The jobs whose interfaces the adapter exports.
    pub jobs: Vec<JobKind>,
    pub account: Option<String>,
    pub options: Map<String, Value>,
    pub default_model: Option<String>,
    pub defaults: Defaults,
    pub models: BTreeMap<String, ModelFacts>,
    pub limits: Limits,
    pub timeouts: Timeouts,
}
