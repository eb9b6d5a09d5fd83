//! Finds everything that is wrong with a [`Routing`].

use std::{fmt, ops::RangeInclusive};

use regex::Regex;

use super::{PRIVACY_FIRST, ProviderRouting, RouteConfig, Routing, split};
use crate::strategy;

/// Up to a day, which is past any use and far from overflowing a clock.
const SECONDS: RangeInclusive<f64> = 0.0..=86_400.0;

/// One thing that is wrong with a configuration.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{path}: {message}")]
pub struct RoutingProblem {
    /// The key, such as `routes.fast.strategy`.
    pub path: String,
    /// What is wrong with it.
    pub message: String,
}

/// Everything that is wrong with a configuration, shown one to a line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.iter().map(RoutingProblem::to_string).collect::<Vec<_>>().join("\n"))]
pub struct RoutingProblems(pub Vec<RoutingProblem>);

/// The problems under one key.
struct Section<'a> {
    path: String,
    problems: &'a mut Vec<RoutingProblem>,
}

impl Section<'_> {
    fn require(&mut self, holds: bool, key: &str, message: impl fmt::Display) {
        if !holds {
            let path = if key.is_empty() { self.path.clone() } else { format!("{}.{key}", self.path) };
            self.problems.push(RoutingProblem { path, message: message.to_string() });
        }
    }

    fn within(&mut self, key: &str, value: f64, range: RangeInclusive<f64>) {
        let message = format_args!("must be from {} to {}, not {value}", range.start(), range.end());
        self.require(range.contains(&value), key, message);
    }

    fn name<T>(&mut self, name: &str, earlier: &[(String, T)]) {
        self.require(!name.is_empty(), "", "the name is empty");
        self.require(earlier.iter().all(|(other, _)| other != name), "", "the name is used twice");
    }
}

impl Routing {
    /// Everything that is wrong, given the names of the embedder's own strategies.
    pub fn problems(&self, own_strategies: &[&str]) -> Vec<RoutingProblem> {
        let mut problems = Vec::new();
        for (index, (name, settings)) in self.providers.iter().enumerate() {
            let mut section = Section { path: format!("providers.{name}"), problems: &mut problems };
            section.name(name, &self.providers[..index]);
            section.require(!name.contains('/'), "", "a provider's name can't hold a slash, which begins the model");
            check_settings(settings, &mut section);
        }
        let strategies = [&strategy::built_in(None).map(|(name, ..)| name)[..], own_strategies].concat();
        for (index, (name, route)) in self.routes.iter().enumerate() {
            let mut section = Section { path: format!("routes.{name}"), problems: &mut problems };
            section.name(name, &self.routes[..index]);
            let unknown = format_args!("`{}` is none of {}", route.strategy, strategies.join(", "));
            section.require(strategies.contains(&route.strategy.as_str()), "strategy", unknown);
            section.within("race_after", route.race_after.unwrap_or_default(), SECONDS);
            self.check_targets(route, &mut section);
            self.check_privacy(route, &mut section);
        }
        problems
    }

    fn check_targets(&self, route: &RouteConfig, section: &mut Section<'_>) {
        let empty = route.providers.as_ref().is_some_and(Vec::is_empty);
        section.require(!empty, "providers", "is empty; leave it out to use every provider");
        let lists = [
            ("providers", route.providers.as_deref().unwrap_or_default()),
            ("last_resort", route.last_resort.as_slice()),
            ("escalate_to", &route.escalate_to),
        ];
        let mut seen = Vec::new();
        for (key, target) in lists.into_iter().flat_map(|(key, list)| list.iter().map(move |target| (key, target))) {
            let provider = split(target).0;
            section.require(self.settings(provider).is_some(), key, format_args!("no provider is named `{provider}`"));
            section.require(!seen.contains(&target), key, format_args!("the route names `{target}` twice"));
            seen.push(target);
        }
    }

    fn check_privacy(&self, route: &RouteConfig, section: &mut Section<'_>) {
        if route.strategy != PRIVACY_FIRST {
            let message = "is only for the strategy privacy_first";
            section.require(route.escalate_to.is_empty(), "escalate_to", message);
            section.require(!route.escalate_media, "escalate_media", message);
            section.require(route.redact.is_empty(), "redact", message);
            return;
        }
        section.require(!self.primary_targets(route).is_empty(), "providers", "none of them has `local: true`");
        let last_resort = route.last_resort.as_deref().and_then(|target| self.settings(split(target).0));
        section.require(last_resort.is_none_or(|settings| settings.local), "last_resort", "must have `local: true`");
        for error in route.redact.iter().filter_map(|pattern| Regex::new(pattern).err()) {
            section.require(false, "redact", error);
        }
    }
}

fn check_settings(settings: &ProviderRouting, section: &mut Section<'_>) {
    let ProviderRouting { breaker, rate, .. } = settings;
    section.within("weight", settings.weight, 0.0..=1e9);
    section.within("max_retries", settings.max_retries.into(), 0.0..=100.0);
    section.within("backoff", settings.backoff, SECONDS);
    section.within("max_wait", settings.max_wait, SECONDS);
    section.within("breaker.failure_rate", breaker.failure_rate, 0.0..=1.0);
    section.within("breaker.window", breaker.window, 0.001..=*SECONDS.end());
    section.within("breaker.rest", breaker.rest, SECONDS);
    section.within("breaker.long_rest", breaker.long_rest, SECONDS);
    let message = "must be at least 1";
    section.require(breaker.min_failures != 0, "breaker.min_failures", message);
    section.require(rate.requests_per_minute != Some(0), "rate.requests_per_minute", message);
    section.require(rate.tokens_per_minute != Some(0), "rate.tokens_per_minute", message);
    section.require(rate.concurrent != Some(0), "rate.concurrent", message);
}
