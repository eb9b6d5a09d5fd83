//! What one user sets for an upload.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tolmach_policy::{Auth, BaseUrl, is_unprintable};
use tolmach_sandbox::ProviderSettings;

/// As much as an adapter's schema of options may have.
pub(super) const MAX_SETTINGS_BYTES: usize = 64 << 10;
const MAX_URL_BYTES: usize = 2048;
const MAX_MODEL_BYTES: usize = 256;

/// One user's settings for an upload, to store as JSON. None of them can widen the approval, and the key is not among
/// them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Where the vendor is, in place of the approved address. The user's key goes there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    /// The model for requests that name none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_model: Option<String>,
    /// The adapter's own options, which it can read.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub options: Map<String, Value>,
}

/// Something that is wrong with a user's settings. The message may be the adapter's: show it as text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FieldProblem {
    /// The name of one of the form's fields, or none if it is about no single one.
    pub field: Option<String>,
    /// The cause.
    pub message: String,
}

/// What a posted form comes to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Checked {
    /// The fields that could be read.
    pub settings: Settings,
    /// All that is wrong. With none, the settings make a provider.
    pub problems: Vec<FieldProblem>,
}

impl Settings {
    /// Puts them over an upload's approved settings, but for those that are wrong.
    pub(super) fn apply(&self, approved: &mut ProviderSettings, needs_base_url: bool) -> Vec<FieldProblem> {
        let mut problems = Vec::new();
        match self.base_url(approved) {
            Ok(None) if needs_base_url => problems.push(FieldProblem::new("base_url", "this is required")),
            Ok(url) => approved.grant.base_url = url,
            Err(why) => problems.push(FieldProblem::new("base_url", why)),
        }
        let is_name = |model: &String| model.len() <= MAX_MODEL_BYTES && !model.contains(is_unprintable);
        if self.default_model.iter().all(is_name) {
            approved.default_model.clone_from(&self.default_model);
        } else {
            let why = format!("it must be at most {MAX_MODEL_BYTES} bytes of printable text");
            problems.push(FieldProblem::new("default_model", why));
        }
        let options = Value::Object(self.options.clone());
        if options.to_string().len() <= MAX_SETTINGS_BYTES {
            approved.options = Some(options.into());
        } else {
            problems.push(FieldProblem::too_large());
        }
        problems
    }

    fn base_url(&self, approved: &ProviderSettings) -> Result<Option<BaseUrl>, String> {
        let grant = &approved.grant;
        let url = match &self.base_url {
            Some(text) if text.len() > MAX_URL_BYTES => return Err(format!("it has over {MAX_URL_BYTES} bytes")),
            Some(text) => Some(text.parse::<BaseUrl>().map_err(|error| error.to_string())?),
            None => grant.base_url.clone(),
        };
        if let Some(url) = &url {
            let is_keyed = grant.auth != Auth::None;
            grant.check_origin(url.origin(), is_keyed).map_err(|denial| denial.to_string())?;
        }
        Ok(url)
    }
}

impl FieldProblem {
    pub(super) fn new(field: &str, message: impl Into<String>) -> Self {
        Self { field: Some(field.into()), message: message.into() }
    }

    pub(super) fn general(message: impl Into<String>) -> Self {
        Self { field: None, message: message.into() }
    }

    pub(super) fn too_large() -> Self {
        Self::general(format!("the settings are larger than {} KiB", MAX_SETTINGS_BYTES >> 10))
    }
}

impl fmt::Display for FieldProblem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(field) = &self.field {
            write!(formatter, "{field}: ")?;
        }
        formatter.write_str(&self.message)
    }
}
