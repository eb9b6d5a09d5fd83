//! One provider's settings as JSON, for an adapter that runs somewhere else. The key is never among them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tolmach_core::{JobKind, Json, ModelFacts};

use crate::{Allow, Auth, BaseUrl, Defaults, GrantSettings, InvalidGrant, Limits, Timeouts};

/// What is built into a packed adapter. Each field is the provider's setting of the same name.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the provider's settings document them")]
pub struct PortableSettings {
    pub name: String,
    pub provider_type: String,
    /// A [`PortableGrant`]. It stays text, so that only the guard carries the code that reads URLs.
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

/// [`GrantSettings`] as JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PortableGrant {
    /// With its query, if it has one.
    pub base_url: Option<String>,
    allow: Allow,
    headers: Vec<String>,
    auth: Auth,
    public_only: bool,
}

impl From<GrantSettings> for PortableGrant {
    fn from(GrantSettings { base_url, allow, headers, auth, public_only }: GrantSettings) -> Self {
        Self { base_url: base_url.as_ref().map(BaseUrl::with_query), allow, headers, auth, public_only }
    }
}

impl PortableGrant {
    /// The settings again, if the base URL is valid.
    pub fn into_settings(self) -> Result<GrantSettings, InvalidGrant> {
        let Self { base_url, allow, headers, auth, public_only } = self;
        Ok(GrantSettings {
            base_url: base_url.map(|text| text.parse()).transpose()?,
            allow,
            headers,
            auth,
            public_only,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grant_survives_the_trip() -> Result<(), Box<dyn std::error::Error>> {
        let allow = r#"{"text": ["POST /chat", {"route": "GET https://meta.acme.example/m", "key": true}]}"#;
        let header = r#"{"header": "x-key", "prefix": "Token "}"#;
        for auth in [r#""none""#, r#""bearer""#, header, r#"{"query": "key"}"#, r#"{"sigv4": {"service": "s"}}"#] {
            let before = GrantSettings {
                base_url: Some("https://acme.example/v1?api-version=7".parse()?),
                allow: serde_json::from_str(allow)?,
                headers: vec!["x-beta".into()],
                auth: serde_json::from_str(auth)?,
                public_only: true,
            };
            let after = Json::of(&PortableGrant::from(before.clone()))?.parse::<PortableGrant>()?.into_settings()?;
            assert_eq!(format!("{after:?}"), format!("{before:?}"));
        }
        Ok(())
    }
}
