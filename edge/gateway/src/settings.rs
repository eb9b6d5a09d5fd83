//! The settings that come from the runtime: a caller's own, and the `TOLMACH_` variables.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, value::RawValue};
use tolmach_core::{Error, ErrorCode, Result};
use tolmach_policy::{Timeouts, variables};

/// `Settings` of edge/js/index.d.ts.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    api_key: Option<String>,
    base_url: Option<String>,
    default_model: Option<String>,
    fixed_headers: Option<Box<RawValue>>,
    options: Map<String, Value>,
    timeouts: Timeouts,
    providers: BTreeMap<String, Overrides>,
    client_key: Option<String>,
    no_client_key: Option<bool>,
    env: BTreeMap<String, String>,
}

/// One provider's. Each wins over the one that was built in.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Overrides {
    pub api_key: Option<String>,
    pub base_url: Option<String>,
    pub default_model: Option<String>,
    pub fixed_headers: Option<Box<RawValue>>,
    pub options: Map<String, Value>,
    pub timeouts: Timeouts,
}

impl Settings {
    pub fn read(json: &str) -> Result<Self> {
        serde_json::from_str(json).map_err(|error| misread(ErrorCode::InvalidConfig, &error))
    }

    /// Refuses settings that none of these providers would get.
    pub fn check(&self, names: &[&str]) -> Result<()> {
        let all = names.join("`, `");
        if let Some(name) = self.providers.keys().find(|name| !names.contains(&name.as_str())) {
            return Err(invalid(format!("this build has no provider `{}`, only `{all}`", name.escape_debug())));
        }
        if names.len() > 1 && !self.shared().is_empty() {
            return Err(invalid(format!("each of `{all}` has its own key and settings: put them under `providers`")));
        }
        Ok(())
    }

    /// A provider's own settings, then its variables. The only one of a build also gets those that name none.
    pub fn of(&self, name: &str, is_only: bool) -> Result<Overrides> {
        let own = self.providers.get(name).cloned().unwrap_or_default();
        let named = self.variables(&variables::prefix(name))?;
        Ok(if is_only { own.or(self.shared()).or(named).or(self.variables(variables::PREFIX)?) } else { own.or(named) })
    }

    pub fn client_key(&self) -> Option<&str> {
        self.client_key.as_deref().filter(|key| !key.trim().is_empty()).or_else(|| self.variable(variables::CLIENT_KEY))
    }

    pub fn serves_everyone(&self) -> bool {
        self.no_client_key.unwrap_or(self.variable(variables::NO_CLIENT_KEY) == Some("true"))
    }

    fn shared(&self) -> Overrides {
        Overrides {
            api_key: self.api_key.clone(),
            base_url: self.base_url.clone(),
            default_model: self.default_model.clone(),
            fixed_headers: self.fixed_headers.clone(),
            options: self.options.clone(),
            timeouts: self.timeouts,
        }
    }

    fn variables(&self, prefix: &str) -> Result<Overrides> {
        let read = |name: &str| self.variable(&format!("{prefix}{name}")).map(String::from);
        let [api_key, base_url, default_model, fixed_headers] = variables::ENDINGS.map(read);
        let fixed_headers = fixed_headers.map(RawValue::from_string).transpose();
        Ok(Overrides {
            api_key,
            base_url,
            default_model,
            fixed_headers: fixed_headers.map_err(|_| invalid(format!("{prefix}FIXED_HEADERS is not JSON")))?,
            ..Overrides::default()
        })
    }

    /// A blank variable is one that is not set.
    fn variable(&self, name: &str) -> Option<&str> {
        self.env.get(name).map(String::as_str).filter(|value| !value.trim().is_empty())
    }
}

impl Overrides {
    fn or(self, mut other: Self) -> Self {
        other.options.extend(self.options);
        Self {
            api_key: self.api_key.or(other.api_key),
            base_url: self.base_url.or(other.base_url),
            default_model: self.default_model.or(other.default_model),
            fixed_headers: self.fixed_headers.or(other.fixed_headers),
            options: other.options,
            timeouts: self.timeouts.or(other.timeouts),
        }
    }

    fn is_empty(&self) -> bool {
        let Self { api_key, base_url, default_model, fixed_headers, options, timeouts } = self;
        let has_text = [api_key, base_url, default_model].iter().any(|text| text.is_some());
        !has_text && fixed_headers.is_none() && options.is_empty() && *timeouts == Timeouts::default()
    }
}

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::InvalidConfig, message)
}

/// The error's place is left out: it is in a text that the caller never saw.
pub fn misread(code: ErrorCode, error: &serde_json::Error) -> Error {
    let message = error.to_string();
    Error::new(code, message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause))
}
