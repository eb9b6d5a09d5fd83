//! What an adapter asks for, one thing at a time and in the configuration's terms.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::{Value, json};
use tolmach_core::JobKind;
use tolmach_policy::{Auth, BaseUrl, Grant, GrantSettings, Limits, Timeouts, printable};
use tolmach_sandbox::{Asks, AuthAsk, Files, ProviderSettings};

/// One thing that an adapter asks for. It is checked only when it is [granted](Self::grant).
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "`Asks` documents them")]
pub enum Ask {
    BaseUrl(String),
    Route(JobKind, String),
    Header(String),
    /// As the configuration spells it.
    Auth(Value),
    File(String),
    /// `group` is `limits` or `timeouts`.
    Limit {
        group: &'static str,
        name: String,
        value: u64,
    },
}

impl Ask {
    /// Each of them, once.
    pub fn all(asks: &Asks) -> Vec<Self> {
        let mut all = Vec::from_iter(asks.base_url.clone().map(Self::BaseUrl));
        for (job, routes) in &asks.routes {
            all.extend(routes.iter().map(|route| Self::Route(*job, route.clone())));
        }
        all.extend(asks.headers.iter().cloned().map(Self::Header));
        all.extend(asks.auth.as_ref().map(|auth| Self::Auth(auth_setting(auth, asks))));
        all.extend(asks.files.iter().cloned().map(Self::File));
        all.extend(asks.limits.iter().map(|(name, value)| limit(name, *value)));
        let mut seen = HashSet::new();
        all.retain(|ask| seen.insert(ask.id()));
        all
    }

    /// The keys that lead to its setting, such as `allow` and `text`.
    pub fn keys(&self) -> Vec<&str> {
        match self {
            Self::BaseUrl(_) => vec!["base_url"],
            Self::Route(job, _) => vec!["allow", job.as_str()],
            Self::Header(_) => vec!["headers"],
            Self::Auth(_) => vec!["auth"],
            Self::File(_) => vec!["files"],
            Self::Limit { group, name, .. } => vec![group, name],
        }
    }

    /// Its setting and its value. Approvals store this text, so it must never change.
    pub fn id(&self) -> String {
        let value = match self {
            Self::BaseUrl(text) | Self::Route(_, text) | Self::Header(text) | Self::File(text) => text.clone(),
            Self::Auth(Value::String(scheme)) => scheme.clone(),
            Self::Auth(auth) => {
                // Otherwise the order would depend on the features of serde_json.
                let mut auth = auth.clone();
                auth.sort_all_objects();
                auth.to_string()
            }
            Self::Limit { value, .. } => value.to_string(),
        };
        format!("{} {value}", self.keys().join("."))
    }

    /// Adds it to the settings, or tells why nobody could grant it. A file needs a path, so only its name is checked.
    pub fn grant(&self, settings: &mut ProviderSettings) -> Result<(), String> {
        let grant = &mut settings.grant;
        match self {
            Self::BaseUrl(url) => grant.base_url = Some(url.parse::<BaseUrl>().map_err(reason)?),
            Self::Route(job, route) => {
                let route = route.parse().map_err(reason)?;
                grant.allow.entry(*job).or_default().push(route);
            }
            Self::Header(name) => {
                grant.headers.push(name.clone());
                check_headers(grant)?;
            }
            Self::Auth(auth) => {
                grant.auth = read_auth(auth)?;
                check_headers(grant)?;
            }
            Self::File(name) if Files::is_name(name) => {}
            Self::File(_) => return Err(Files::NAME_RULE.into()),
            Self::Limit { group: "timeouts", name, value } => {
                settings.timeouts = Timeouts::deserialize(json!({name: value})).map_err(reason)?.or(settings.timeouts);
            }
            Self::Limit { name, value, .. } => {
                settings.limits = Limits::deserialize(json!({name: value})).map_err(reason)?.or(settings.limits);
            }
        }
        Ok(())
    }
}

fn limit(name: &str, value: u64) -> Ask {
    let (group, name) = match name.strip_prefix("timeouts.") {
        Some(timeout) => ("timeouts", timeout),
        None => ("limits", name.strip_prefix("limits.").unwrap_or(name)),
    };
    Ask::Limit { group, name: name.into(), value }
}

fn auth_setting(AuthAsk { scheme, name, prefix }: &AuthAsk, asks: &Asks) -> Value {
    match (scheme.as_str(), prefix) {
        ("header", Some(prefix)) => json!({"header": name, "prefix": prefix}),
        ("header", None) => json!({"header": name}),
        ("query", _) => json!({"query": name}),
        ("sigv4", _) => json!({"sigv4": {"service": name}}),
        ("token", _) => json!({"token": asks.token}),
        _ => json!(scheme),
    }
}

fn read_auth(auth: &Value) -> Result<Auth, String> {
    if auth.get("token").is_some_and(Value::is_null) {
        return Err("`token` needs `tolmach/token` in the asks' `extra`, as at most 4 KiB of JSON in ASCII".into());
    }
    match Auth::deserialize(auth).map_err(reason)? {
        Auth::Google | Auth::Entra => Err("only the operator can give a provider the machine's identity".into()),
        auth => Ok(auth),
    }
}

/// The routes are left out, since there may be thousands to copy.
fn check_headers(grant: &GrantSettings) -> Result<(), String> {
    let headers =
        GrantSettings { headers: grant.headers.clone(), auth: grant.auth.clone(), ..GrantSettings::default() };
    Grant::new(headers).map(drop).map_err(reason)
}

fn reason(error: impl ToString) -> String {
    printable(&error.to_string())
}
