//! The operator's grant as a ceiling on a user's settings.

use serde_json::json;
use tolmach_policy::{Auth, Timeouts};

use crate::{AdapterGrant, ConfigError, Problem, ProviderConfig, config::least_value};

/// Lists each of a user's settings that asks for more than the operator granted.
pub(super) fn check(provider: &str, settings: &ProviderConfig, granted: &AdapterGrant) -> Result<(), ConfigError> {
    let asked = settings.grant();
    let mut problems = Vec::new();
    let mut refuse = |setting: &str, excess: String| {
        let message = format!("{excess}, and a user's settings can't widen what the operator grants");
        problems.push(Problem::new(format!("providers.{provider}.{setting}"), message));
    };
    for (job, routes) in &asked.allow {
        for route in routes.iter().filter(|route| !granted.allow.get(job).is_some_and(|all| all.contains(route))) {
            refuse(&format!("allow.{}", job.as_str()), format!("`{route}` is not granted"));
        }
    }
    let is_granted = |header: &str| granted.headers.iter().any(|known| known.eq_ignore_ascii_case(header));
    if !asked.headers.iter().all(|header| is_granted(header)) {
        refuse("headers", "one of them is not granted".into());
    }
    if !settings.fixed_headers.names().all(|header| is_granted(header.as_str())) {
        refuse("fixed_headers", "one of them is not granted".into());
    }
    if asked.auth.as_ref().is_some_and(|auth| *auth != Auth::None && *auth != granted.auth.clone().unwrap_or_default())
    {
        refuse("auth", "the key is sent another way".into());
    }
    for (name, asked) in json!(asked.limits).as_object().into_iter().flatten() {
        let most = least_value(granted.limits, granted.timeouts, "limits", name).unwrap_or(0);
        if asked.as_u64().is_some_and(|asked| asked > most) {
            refuse(&format!("limits.{name}"), format!("the most is {most}"));
        }
    }
    let Timeouts { connect, first_token, idle, read, total } = asked.timeouts;
    let most = granted.timeouts.waits();
    let timeouts = [
        ("connect", connect, most.connect),
        ("first_token", first_token, most.first_token),
        ("idle", idle, most.idle),
        ("read", read, most.read),
        ("total", total, most.total),
    ];
    for (name, _, most) in timeouts.into_iter().filter(|(_, asked, most)| asked.is_some_and(|asked| asked > *most)) {
        refuse(&format!("timeouts.{name}"), format!("the most is {most:?}"));
    }
    if problems.is_empty() { Ok(()) } else { Err(ConfigError::new(None, problems)) }
}
