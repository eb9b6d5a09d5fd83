//! What a model's name stands for.

use std::cmp::Reverse;

use tolmach_core::{Error, ErrorCode, Result, matches_pattern};

use super::Routing;

/// As a target's model, it stands for the name that the caller asked for.
pub(crate) const ASKED_NAME: &str = "*";

pub(crate) enum Named<'r, 'n, R> {
    Route(&'r R),
    Provider(&'n str, Option<&'n str>),
    EveryProvider,
}

/// Routes win: one of that very name, else the matching pattern that spells out the most.
pub(crate) fn resolve<'r, 'n, R>(routes: &'r [(String, R)], model: Option<&'n str>) -> Named<'r, 'n, R> {
    let exactly = |wanted: &str| routes.iter().find(|(name, _)| name == wanted);
    let Some(model) = model.filter(|model| !model.is_empty()) else {
        return exactly("default").map_or(Named::EveryProvider, |(_, route)| Named::Route(route));
    };
    let best_pattern = || {
        let matching = routes.iter().filter(|(pattern, _)| matches_pattern(pattern, model));
        matching.min_by_key(|(pattern, _)| Reverse(pattern.bytes().filter(|&byte| byte != b'*').count()))
    };
    match exactly(model).or_else(best_pattern) {
        Some((_, route)) => Named::Route(route),
        None => {
            let (provider, model) = split(model);
            Named::Provider(provider, model)
        }
    }
}

/// Splits `PROVIDER/MODEL` at the first slash, since models' names hold slashes too.
pub(crate) fn split(target: &str) -> (&str, Option<&str>) {
    match target.split_once('/') {
        Some((provider, model)) => (provider, Some(model).filter(|model| !model.is_empty())),
        None => (target, None),
    }
}

pub(crate) fn is_pattern(name: &str) -> bool {
    name.contains('*')
}

pub(crate) fn not_found(model: Option<&str>) -> Error {
    let message = match model {
        None => "no provider is enabled".to_owned(),
        Some(model) => {
            let shown: String = model.escape_debug().take(100).collect();
            format!("`{shown}` leads to no enabled provider; a model is named ROUTE, PROVIDER or PROVIDER/MODEL")
        }
    };
    Error::new(ErrorCode::ProviderNotFound, message)
}

impl Routing {
    /// The targets of a call for this model, as they are written. Their providers may be disabled or unknown.
    pub fn targets<'a>(&'a self, model: Option<&'a str>) -> Vec<&'a str> {
        match resolve(&self.routes, model) {
            Named::Route(route) => {
                let others = route.last_resort.iter().chain(&route.escalate_to).map(String::as_str);
                self.primary_targets(route).into_iter().chain(others).collect()
            }
            Named::Provider(..) => Vec::from_iter(model),
            Named::EveryProvider => self.by_priority(),
        }
    }

    /// The enabled providers that a call for this model may go to, or `provider-not-found` if there are none.
    pub fn reachable(&self, model: Option<&str>) -> Result<Vec<&str>> {
        let targets = self.targets(model);
        let named = |name: &str| targets.iter().any(|target| split(target).0 == name);
        let reached = self.providers.iter().filter(|(name, settings)| settings.enabled && named(name));
        let reached: Vec<_> = reached.map(|(name, _)| name.as_str()).collect();
        if reached.is_empty() { Err(not_found(model)) } else { Ok(reached) }
    }
}
