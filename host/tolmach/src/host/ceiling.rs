//! The operator's grant as a ceiling on a user's settings.

use tolmach_core::JobKind;
use tolmach_policy::{Auth, Limits, Timeouts};

use crate::{AdapterGrant, ConfigError, Problem, ProviderConfig};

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
    for (name, asked, most) in limits(asked.limits, granted.limits) {
        if asked.is_some_and(|asked| asked > most) {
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

/// Each limit's name, what is asked, and the most. A default grows with the input, so its least value is the most.
fn limits(asked: Limits, granted: Limits) -> [(&'static str, Option<u64>, u64); 8] {
    let Limits { input_mib, fuel, memory_mib, requests, request_mib, response_mib, output_mib, concurrency } = asked;
    let least = granted.budget(JobKind::Text, 0, 0);
    [
        ("input_mib", input_mib, granted.max_input_mib(JobKind::Text)),
        ("fuel", fuel, least.fuel),
        ("memory_mib", memory_mib, least.memory >> 20),
        ("requests", requests.map(Into::into), least.allowance.requests.into()),
        ("request_mib", request_mib, least.allowance.request_bytes >> 20),
        ("response_mib", response_mib, least.allowance.response_bytes >> 20),
        ("output_mib", output_mib, least.output_bytes >> 20),
        ("concurrency", concurrency.map(Into::into), granted.slots() as u64),
    ]
}
