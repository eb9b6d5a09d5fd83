//! What an adapter asks for, in the operator's terms.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tolmach_policy::{Auth, Grant, GrantSettings};
use tolmach_sandbox::{Asks, AuthAsk, Files, ProviderSettings};

/// The keys of an entry of `adapters` that would grant all that is asked, but for files, whose paths only the
/// operator knows. Nothing in it has been checked.
pub fn asked_grant(asks: &Asks) -> Map<String, Value> {
    let mut grant = Map::new();
    if !asks.routes.is_empty() {
        grant.insert("allow".into(), json!(asks.routes));
    }
    if !asks.headers.is_empty() {
        grant.insert("headers".into(), json!(asks.headers));
    }
    grant.extend(asks.auth.as_ref().map(|auth| ("auth".into(), auth_setting(auth, asks))));
    for (name, value) in &asks.limits {
        let (group, name) = name
            .strip_prefix("timeouts.")
            .map_or_else(|| ("limits", name.strip_prefix("limits.").unwrap_or(name)), |timeout| ("timeouts", timeout));
        grant.entry(group).or_insert(Value::Null)[name] = json!(value);
    }
    grant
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

/// Settings that grant all that is asked but files, or why no operator could grant it.
pub fn asked_settings(asks: &Asks) -> Result<ProviderSettings, String> {
    if asks.auth.as_ref().is_some_and(|auth| auth.scheme == "token") && asks.token.is_none() {
        return Err(wrong(
            "auth",
            "`token` needs `tolmach/token` in the asks' `extra`, as at most 4 KiB of JSON in ASCII",
        ));
    }
    let mut asked = asked_grant(asks);
    let base_url = asks.base_url.as_deref().map(str::parse).transpose();
    let grant = GrantSettings {
        base_url: base_url.map_err(|error| wrong("base_url", error))?,
        allow: take(&mut asked, "allow")?,
        headers: take(&mut asked, "headers")?,
        auth: take(&mut asked, "auth")?,
        public_only: false,
    };
    if matches!(grant.auth, Auth::Google | Auth::Entra) {
        return Err(wrong("auth", "only the operator can give a provider the machine's identity"));
    }
    Grant::new(grant.clone()).map_err(|error| wrong("headers", error))?;
    if !asks.files.iter().all(|name| Files::is_name(name)) {
        return Err(wrong("files", Files::NAME_RULE));
    }
    let limits = take(&mut asked, "limits")?;
    let timeouts = take(&mut asked, "timeouts")?;
    Ok(ProviderSettings { grant, limits, timeouts, ..ProviderSettings::default() })
}

fn take<T: DeserializeOwned + Default>(asked: &mut Map<String, Value>, key: &str) -> Result<T, String> {
    asked.remove(key).map_or_else(|| Ok(T::default()), |value| T::deserialize(value).map_err(|error| wrong(key, error)))
}

fn wrong(key: &str, why: impl std::fmt::Display) -> String {
    format!("the adapter asks for a `{key}` that is not valid: {why}")
}
