//! What an adapter says about itself, made safe to keep and to show.

use tolmach_core::{Extra, JobKind, Result, namespace};

use super::{lift_declared, wit::base};
use crate::{Asks, AuthAsk, Description, SettingProblem, printable};

/// The most items kept of any list.
const MAX_ITEMS: usize = 256;
const MAX_EXCHANGE_BYTES: usize = 4096;
const MAX_EXTRA_BYTES: usize = 16 << 10;

/// Lifts a description, without the jobs that the adapter claims but does not export.
pub fn lift_description(description: base::Description, exported: &[JobKind]) -> Result<Description> {
    let base::Description { kind, version, jobs, capabilities, asks, extra } = description;
    let named = |name: &str| JobKind::ALL.into_iter().find(|job| job.as_str() == name);
    let is_offered = |job: &JobKind| exported.contains(job) && jobs.iter().any(|name| name == job.as_str());
    let routes = asks.routes.iter().take(MAX_ITEMS);
    let jobs = Vec::from_iter(JobKind::ALL.into_iter().filter(is_offered));
    Ok(Description {
        kind: printable(&kind),
        version: printable(&version),
        options_schema: lift_declared::options_schema(&extra)?,
        default_models: lift_declared::default_models(&extra, &jobs)?,
        jobs,
        capabilities: list(&capabilities),
        extra: own_extra(&extra),
        asks: Asks {
            base_url: asks.base_url.as_deref().map(printable),
            routes: routes.filter_map(|(job, routes)| Some((named(job)?, list(routes)))).collect(),
            auth: asks.auth.map(|auth| AuthAsk {
                scheme: printable(&auth.scheme),
                name: auth.name.as_deref().map(printable),
                prefix: auth.prefix.as_deref().map(printable),
            }),
            token: asks.extra.iter().find(|(key, _)| key == "tolmach/token").and_then(|(_, json)| exchange(json)),
            headers: list(&asks.headers),
            files: list(&asks.files),
            limits: asks.limits.iter().take(MAX_ITEMS).map(|(name, value)| (printable(name), *value)).collect(),
        },
    })
}

/// The values that are not the contract's own. One that is unreadable or doesn't fit is left out, and the adapter loads.
fn own_extra(extra: &[(String, String)]) -> Extra {
    let mut room = MAX_EXTRA_BYTES;
    let lift = |(key, json): &(String, String)| {
        room = room.checked_sub(key.len() + json.len())?;
        Some((printable(key), serde_json::from_str::<serde_json::Value>(json).ok()?.into()))
    };
    extra.iter().filter(|(key, _)| namespace(key) != "tolmach").take(MAX_ITEMS).filter_map(lift).collect()
}

/// Lifts what an adapter finds wrong with its settings.
pub fn lift_problems(problems: &[base::Problem]) -> Vec<SettingProblem> {
    let lift = |problem: &base::Problem| SettingProblem {
        setting: problem.setting.as_deref().map(printable),
        message: printable(&problem.message),
    };
    problems.iter().take(MAX_ITEMS).map(lift).collect()
}

/// An exchange that is short and printable. No other is kept, since one that was cut or escaped would be another.
fn exchange(json: &str) -> Option<serde_json::Value> {
    let exchange: serde_json::Value =
        serde_json::from_str(Some(json).filter(|json| json.len() <= MAX_EXCHANGE_BYTES)?).ok()?;
    exchange.to_string().bytes().all(|byte| matches!(byte, b' '..=b'~')).then_some(exchange)
}

fn list(texts: &[String]) -> Vec<String> {
    texts.iter().take(MAX_ITEMS).map(|text| printable(text)).collect()
}
