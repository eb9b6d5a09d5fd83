//! The strategies that come with the router.

#![expect(clippy::ptr_arg, reason = "the functions here have the signature of a `Strategy`")]

use std::sync::Arc;

use tolmach_core::{Job, Usage};

use super::{Candidate, Choice, Strategy};
use crate::{
    config::{FALLBACK, LATENCY_SENSITIVE, PRIVACY_FIRST},
    route::JobUse,
};

/// `high_throughput` spreads one call in this many, to notice a provider that has become faster.
const EXPLORE_ONE_IN: u32 = 20;
/// The input and output tokens by which to compare prices where the real ones are unknown.
const TYPICAL_TOKENS: (u64, u64) = (3000, 1000);

/// What a classifier says that a job demands of a model, beyond what the job shows by itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tier {
    /// The worst [`rank`](crate::ProviderRouting::rank) that will do. A provider with no rank then won't.
    pub rank: Option<u32>,
    /// [Capabilities](tolmach_core::capability) that the model must not be known to lack.
    pub capabilities: Vec<String>,
}

pub(crate) type Classifier = Arc<dyn Fn(&Job) -> Tier + Send + Sync>;

/// Racing and escalation are parts of a route, so `latency_sensitive` and `privacy_first` need no order of their own.
pub(crate) fn built_in(classifier: Option<Classifier>) -> [(&'static str, Arc<dyn Strategy>, JobUse); 8] {
    let tier_use = if classifier.is_some() { JobUse::Decide } else { JobUse::Estimate };
    [
        (FALLBACK, Arc::new(as_listed), JobUse::None),
        ("weighted", Arc::new(weighted), JobUse::None),
        ("cost_balanced", Arc::new(cheapest), JobUse::Estimate),
        ("high_accuracy", Arc::new(best_ranked), JobUse::None),
        ("high_throughput", Arc::new(fastest), JobUse::None),
        (LATENCY_SENSITIVE, Arc::new(as_listed), JobUse::None),
        ("capability_tier", Arc::new(cheapest_of_tier(classifier)), tier_use),
        (PRIVACY_FIRST, Arc::new(as_listed), JobUse::None),
    ]
}

pub(crate) fn as_listed(_: &Choice<'_>, _: &mut Vec<Candidate>) {}

fn weighted(choice: &Choice<'_>, candidates: &mut Vec<Candidate>) {
    choice.spread(candidates);
}

fn best_ranked(_: &Choice<'_>, candidates: &mut Vec<Candidate>) {
    candidates.sort_by_key(|candidate| candidate.settings().rank.unwrap_or(u32::MAX));
}

fn fastest(choice: &Choice<'_>, candidates: &mut Vec<Candidate>) {
    weighted(choice, candidates);
    // Measurements differ between calls and between replicas, so sessions can't follow them.
    if choice.session.is_none() && fastrand::u32(..EXPLORE_ONE_IN) != 0 {
        candidates.sort_by_cached_key(Candidate::latency);
    }
}

fn cheapest(choice: &Choice<'_>, candidates: &mut Vec<Candidate>) {
    let (input, output) = match choice.job {
        // A session's growing prompt must not change the order.
        Job::Text(request) if choice.session.is_none() => {
            let output = request.max_output_tokens.map_or(u64::MAX, u64::from);
            (request.rough_tokens(), output.min(TYPICAL_TOKENS.1))
        }
        _ => TYPICAL_TOKENS,
    };
    let usage = Usage { input_tokens: Some(input), output_tokens: Some(output), ..Usage::default() };
    let cost = |candidate: &Candidate| candidate.facts()?.prices?.cost(&usage);
    weighted(choice, candidates);
    candidates.sort_by(|a, b| cost(a).unwrap_or(f64::INFINITY).total_cmp(&cost(b).unwrap_or(f64::INFINITY)));
}

fn cheapest_of_tier(classifier: Option<Classifier>) -> impl Strategy {
    move |choice: &Choice<'_>, candidates: &mut Vec<Candidate>| {
        let tier = classifier.as_ref().map(|classify| classify(choice.job)).unwrap_or_default();
        candidates.retain(|candidate| {
            tier.rank.is_none_or(|worst| candidate.settings().rank.is_some_and(|rank| rank <= worst))
                && tier.capabilities.iter().all(|need| candidate.profile().may(need, candidate.model()))
        });
        cheapest(choice, candidates);
    }
}
