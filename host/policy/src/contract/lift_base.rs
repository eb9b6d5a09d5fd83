//! What an adapter says about itself, made safe to keep and to show.

use tolmach_core::JobKind;

use super::wit::base;
use crate::{Asks, AuthAsk, Description, SettingProblem, printable};

/// The most items kept of any list.
const MAX_ITEMS: usize = 256;
const MAX_EXCHANGE_BYTES: usize = 4096;

/// Lifts a description, without the jobs that the adapter claims but does not export.
pub fn lift_description(description: base::Description, exported: &[JobKind]) -> Description {
    let base::Description { kind, version, jobs, capabilities, asks, .. } = description;
    let named = |name: &str| JobKind::ALL.into_iter().find(|job| job.as_str() == name);
    let is_offered = |job: &JobKind| exported.contains(job) && jobs.iter().any(|name| name == job.as_str());
    let routes = asks.routes.iter().take(MAX_ITEMS);
    Description {
        kind: printable(&kind),
        version: printable(&version),
        jobs: JobKind::ALL.into_iter().filter(is_offered).collect(),
        capabilities: list(&capabilities),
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
    }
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
