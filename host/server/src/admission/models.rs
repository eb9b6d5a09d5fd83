//! Which models a key may use.

use tolmach_core::{Destination, JobKind, Provider, matches_pattern};
use tolmach_dialect::{Demands, Failure};

use super::label;
use crate::ClientKey;

/// The name of the route for requests that name no model.
const DEFAULT_ROUTE: &str = "default";

const MAX_SHOWN_CHARACTERS: usize = 100;

/// Whether a key may use a model of the server's list.
pub fn may_use(key: &ClientKey, provider: &dyn Provider, name: &str) -> bool {
    if key.models.is_none() && !key.has_dollar_budget() {
        return true;
    }
    let destinations = provider.destinations(Some(name), JobKind::Text).unwrap_or_default();
    check(key, provider, Some(name), JobKind::Text, &destinations, &Demands::default()).is_ok()
}

/// Refuses a call that may reach a model that is past the key's list, or whose cost its budget can't count.
pub fn check(
    key: &ClientKey,
    provider: &dyn Provider,
    name: Option<&str>,
    job: JobKind,
    destinations: &[Destination],
    demands: &Demands,
) -> Result<(), Failure> {
    if let Some(list) = &key.models {
        if !allows(list, provider, name, destinations) {
            let asked = name.map_or("the default model".into(), |name| format!("`{}`", shown(name)));
            return Err(not_allowed(format!("this key may not use {asked}; `GET /v1/models` lists what it may")));
        }
        let is_listed_everywhere = |model| destinations.iter().all(|to| has(list, &label(&to.provider, Some(model))));
        if let Some(other) = demands.other_models.iter().find(|other| !is_listed_everywhere(&other.name)) {
            let name = shown(&other.name);
            return Err(not_allowed(format!("this key may not use `{name}`, which `{}` names", shown(&other.field))));
        }
    }
    if job == JobKind::Tokens {
        return Ok(());
    }
    if key.budget.is_some() && demands.is_background {
        let message = "this key has a budget, so it can't set `background`: what that uses is never reported";
        return Err(Failure::new(403, "forbidden", message));
    }
    if !key.has_dollar_budget() {
        return Ok(());
    }
    if let Some(other) = demands.other_models.first() {
        let field = shown(&other.field);
        let message = format!("this key has a budget in dollars, which can't count the model that `{field}` names");
        return Err(Failure::new(403, "model_not_priced", message));
    }
    destinations.iter().find(|to| to.prices().is_none()).map_or(Ok(()), |to| Err(not_priced(to)))
}

fn allows(list: &[String], provider: &dyn Provider, name: Option<&str>, destinations: &[Destination]) -> bool {
    let is_listed = |to: &Destination| has(list, &label(&to.provider, to.model.as_deref()));
    let are_all_listed = || !destinations.is_empty() && destinations.iter().all(is_listed);
    let Some(name) = name else { return has(list, DEFAULT_ROUTE) || are_all_listed() };
    if list.iter().any(|entry| entry == name) {
        return true;
    }
    let (first, _) = name.split_once('/').unwrap_or((name, ""));
    let stays_at_first = |destinations: &[Destination]| destinations.iter().all(|to| to.provider == first);
    if first == name {
        // A provider's own name stands for its default model.
        return has(list, name) || (stays_at_first(destinations) && are_all_listed());
    }
    // A route such as `*-large` takes `cheap/x-large` to other providers, which `cheap/*` doesn't give.
    let is_diverted = || {
        !stays_at_first(destinations)
            && provider.destinations(Some(first), JobKind::Text).is_ok_and(|own| stays_at_first(&own))
    };
    has(list, name) && (!is_diverted() || are_all_listed())
}

fn has(list: &[String], name: &str) -> bool {
    list.iter().any(|entry| entry == name || (matches_pattern(entry, name) && is_one_name(name)))
}

/// In a vendor's URL or list, these would let a name begin as one model and end as another.
fn is_one_name(name: &str) -> bool {
    !name.contains("..") && !name.contains(|it: char| "?#%\\,;".contains(it) || it.is_control())
}

fn not_allowed(message: String) -> Failure {
    Failure::new(403, "model_not_allowed", message)
}

fn not_priced(to: &Destination) -> Failure {
    let provider = &to.provider;
    let message = match to.model.as_deref().map(shown) {
        Some(model) => format!(
            "this key has a budget in dollars, and `{provider}/{model}` has no known price; under `providers.{provider}`, \
             add `models: {{ \"{model}\": {{ prices: {{ input: USD, output: USD }} }} }}`, for a million tokens"
        ),
        None => {
            format!("this key has a budget in dollars, so it must name a model with a price, as `{provider}/MODEL`")
        }
    };
    Failure::new(403, "model_not_priced", message)
}

fn shown(name: &str) -> String {
    name.escape_debug().take(MAX_SHOWN_CHARACTERS).collect()
}
