//! One provider's settings as JSON, for an adapter that runs somewhere else. The key is never among them.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tolmach_core::{JobKind, Json, ModelFacts, Profile};

use super::{defaults::Defaults, description::Description, limits::Limits, terms::Terms, timeouts::Timeouts};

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
    /// The adapter's kind.
    pub kind: String,
    /// Whether it exports `relay`.
    pub relays: bool,
    /// Whether the host would refuse to start it with no key.
    pub needs_key: bool,
    /// The place among a build's providers of the one whose other wire this is.
    pub wire_of: Option<usize>,
    /// Only their names, since the values may be secrets.
    pub fixed_headers: Vec<String>,
    pub account: Option<String>,
    pub options: Map<String, Value>,
    pub default_model: Option<String>,
    pub default_models: BTreeMap<JobKind, String>,
    pub defaults: Defaults,
    pub models: BTreeMap<String, ModelFacts>,
    pub limits: Limits,
    pub timeouts: Timeouts,
}

impl PortableSettings {
    /// The provider's terms, given what its adapter says of itself and the origin of its base URL. `attach` puts a
    /// catalogue behind a profile, given the option `base_model`.
    pub fn terms(
        &self,
        description: &Description,
        origin: Option<String>,
        attach: impl FnOnce(Profile, Option<&str>) -> Profile,
    ) -> Terms {
        let profile = Profile {
            name: self.name.clone(),
            provider_type: self.provider_type.clone(),
            default_model: self.default_model.clone(),
            models: self.models.clone(),
            ..description.profile()
        };
        let profile = profile.with_default_models(&self.default_models, &description.default_models);
        Terms {
            profile: Arc::new(attach(profile, self.options.get("base_model").and_then(Value::as_str))),
            defaults: self.defaults.clone(),
            limits: self.limits,
            account: self.account.clone(),
            origin,
        }
    }
}
