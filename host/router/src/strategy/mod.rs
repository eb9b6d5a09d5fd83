//! The order in which a route's targets are tried.

mod built_in;

use std::{sync::Arc, time::Duration};

pub use built_in::Tier;
pub(crate) use built_in::{Classifier, as_listed, built_in};
use sha2::{Digest, Sha256};
use tolmach_core::{Attempt, Error, Job, JobKind, ModelFacts, Profile, Result, time::Instant};

use crate::{
    ProviderRouting,
    config::{ASKED_NAME, split},
    health::{self, Member},
    target::Target,
};

/// Puts a route's targets in order for one call. The router sees to capabilities, retries, breakers and limits.
///
/// A closure with the arguments of [`order`](Self::order) is a strategy.
pub trait Strategy: Send + Sync {
    /// Sorts the candidates, best first, and removes those that must not get the call. They come as the route lists them.
    ///
    /// For a call with a session, keep the order the same from call to call, as [`Choice::spread`] does.
    fn order(&self, choice: &Choice<'_>, candidates: &mut Vec<Candidate>);
}

impl<F: Fn(&Choice<'_>, &mut Vec<Candidate>) + Send + Sync> Strategy for F {
    fn order(&self, choice: &Choice<'_>, candidates: &mut Vec<Candidate>) {
        self(choice, candidates);
    }
}

/// The call for which a [`Strategy`] chooses.
#[derive(Debug)]
#[non_exhaustive]
pub struct Choice<'a> {
    /// What is asked.
    pub job: &'a Job,
    /// The caller's key for calls that belong together.
    pub session: Option<&'a str>,
}

impl Choice<'_> {
    /// Shuffles by weight: at random, or for a session by rendezvous hashing, on which every process agrees.
    ///
    /// A stable sort afterwards leaves the calls spread among equals.
    pub fn spread(&self, candidates: &mut [Candidate]) {
        // The least of exponential draws falls to each candidate in proportion to its rate.
        candidates.sort_by_cached_key(|candidate| {
            let bits = self.session.map_or_else(|| fastrand::u64(..), |key| digest(key, &candidate.target.label));
            let uniform = ((bits >> 12) as f64 + 0.5) / (1u64 << 52) as f64;
            (-uniform.ln() / candidate.settings().weight).abs().to_bits()
        });
    }
}

/// A hash that is the same in every process and release.
pub(crate) fn digest(session: &str, label: &str) -> u64 {
    let hash = Sha256::new().chain_update(session).chain_update([0xff]).chain_update(label).finalize();
    hash.iter().take(8).fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// A provider and model that may get a call.
#[derive(Clone)]
pub struct Candidate {
    pub(crate) target: Arc<Target>,
    /// The model to ask for, unless it is the provider's default.
    pub(crate) asked: Option<String>,
    pub(crate) profile: Arc<Profile>,
    pub(crate) job: JobKind,
}

impl Candidate {
    /// A target as a candidate for a call that asked for the model `name`.
    pub(crate) fn new(target: &Arc<Target>, job: JobKind, name: Option<&str>) -> Result<Self> {
        let asked = match split(&target.label).1 {
            Some(ASKED_NAME) => name,
            model => model,
        };
        let profile = target.member.provider.profile(asked)?;
        Ok(Self { target: target.clone(), asked: asked.map(str::to_owned), profile, job })
    }

    /// The provider's name.
    pub fn provider(&self) -> &str {
        &self.target.member.name
    }

    /// The model, if it is known.
    pub fn model(&self) -> Option<&str> {
        self.asked.as_deref().or(self.profile.default_model_for(self.job))
    }

    /// The provider's settings.
    pub fn settings(&self) -> &ProviderRouting {
        &self.target.member.settings
    }

    /// What the provider is and can do.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// The model's limits, capabilities and prices.
    pub fn facts(&self) -> Option<Arc<ModelFacts>> {
        self.profile.facts(Some(self.model()?))
    }

    /// A moving average of its time to first content on this route, in which a failure counts as slow.
    pub fn latency(&self) -> Option<Duration> {
        self.target.latency()
    }

    pub(crate) fn member(&self) -> &Arc<Member> {
        &self.target.member
    }

    /// `PROVIDER` or `PROVIDER/MODEL`.
    pub(crate) fn label(&self) -> String {
        self.asked.as_ref().map_or_else(|| self.provider().to_owned(), |model| format!("{}/{model}", self.provider()))
    }

    /// The report of an attempt here, without its time and usage.
    pub(crate) fn report(&self, error: Option<&Error>) -> Attempt {
        Attempt {
            provider: self.provider().to_owned(),
            model: self.model().map(str::to_owned),
            code: error.map(|error| error.code),
            message: error.map(|error| error.message.clone()),
            ..Attempt::default()
        }
    }

    /// What stands for the model in a provider's health.
    pub(crate) fn model_key(&self) -> &str {
        health::model_key(self.model(), self.job)
    }

    /// When the wait that its vendor asked for ends, if there is one.
    pub(crate) fn free_at(&self, now: Instant) -> Option<Instant> {
        self.member().waits.end_of(Some(self.model_key()), now)
    }

    pub(crate) fn context_tokens(&self) -> Option<u64> {
        self.facts()?.context_tokens
    }

    /// What the operator says of the model. The catalogue may lag, so only this can rule a candidate out.
    pub(crate) fn configured_facts(&self) -> Option<&ModelFacts> {
        self.profile.models.get(self.model()?)
    }

    pub(crate) fn configured_context_tokens(&self) -> Option<u64> {
        self.configured_facts()?.context_tokens
    }
}
