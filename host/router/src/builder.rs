//! Makes a router from its configuration.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use tolmach_core::{Job, Provider};

use crate::{
    Peers, ProviderRouting, Redaction, Redactor, RouteConfig, Router, Routing, RoutingProblems, Strategy, Tier,
    config::{LATENCY_SENSITIVE, split},
    health::{Member, Store},
    route::{Escalation, JobUse, Route},
    sessions::Sessions,
    strategy::{self, Classifier},
    target::Target,
};

/// Longer than most models take to begin, so that few calls are paid for twice.
const DEFAULT_RACE_AFTER: f64 = 2.0;

/// The providers, routes and hooks of a [`Router`].
///
/// A router that is built from a clone takes up the waits, breakers and counts of those that are still in use, for each
/// provider of the same name and [identity](Self::identity), and the sessions of each route of the same name. That is how
/// a reload keeps them.
#[derive(Clone, Default)]
#[must_use]
pub struct RouterBuilder {
    routing: Routing,
    providers: Vec<(String, Arc<dyn Provider>)>,
    strategies: BTreeMap<String, (Arc<dyn Strategy>, JobUse)>,
    classifier: Option<Classifier>,
    redactor: Option<Arc<dyn Redactor>>,
    identities: BTreeMap<String, String>,
    store: Arc<Store>,
    peers: Option<Arc<dyn Peers>>,
}

impl Router {
    /// Begins a router with these settings and routes.
    pub fn builder(routing: Routing) -> RouterBuilder {
        RouterBuilder::default().routing(routing)
    }
}

impl RouterBuilder {
    /// Sets the providers' settings and the routes.
    pub fn routing(self, routing: Routing) -> Self {
        Self { routing, ..self }
    }

    /// Adds a provider, with default settings if the routing has none for it. One that is never added is disabled.
    pub fn provider(mut self, name: impl Into<String>, provider: Arc<dyn Provider>) -> Self {
        self.providers.push((name.into(), provider));
        self
    }

    /// Says what a provider's name stands for, such as a digest of its address and key. With another identity, it has a
    /// health of its own.
    pub fn identity(mut self, name: impl Into<String>, identity: impl Into<String>) -> Self {
        self.identities.insert(name.into(), identity.into());
        self
    }

    /// Shares providers' rates, vendors' waits and sessions with other replicas.
    pub fn peers(self, peers: Option<Arc<dyn Peers>>) -> Self {
        Self { peers, ..self }
    }

    /// Adds a strategy that routes can name, or replaces the order of one that is built in.
    pub fn strategy(mut self, name: impl Into<String>, strategy: impl Strategy + 'static) -> Self {
        self.strategies.insert(name.into(), (Arc::new(strategy), JobUse::Decide));
        self
    }

    /// Sets what tells `capability_tier` how demanding a job is. It runs once for each call, and must not block.
    pub fn classifier(self, classify: impl Fn(&Job) -> Tier + Send + Sync + 'static) -> Self {
        Self { classifier: Some(Arc::new(classify)), ..self }
    }

    /// Adds a step of redaction, which `privacy_first` runs before its own.
    pub fn redactor(self, redactor: impl Redactor + 'static) -> Self {
        Self { redactor: Some(Arc::new(redactor)), ..self }
    }

    /// The names of the strategies that were added, for [`Routing::problems`].
    pub fn strategy_names(&self) -> Vec<&str> {
        self.strategies.keys().map(String::as_str).collect()
    }

    /// Makes the router, or lists all that is wrong.
    pub fn build(mut self) -> Result<Router, RoutingProblems> {
        self.add_missing_settings();
        let problems = self.routing.problems(&self.strategy_names());
        if !problems.is_empty() {
            return Err(RoutingProblems(problems));
        }
        Ok(self.build_checked(Some(&Redaction::BUILT_IN)))
    }

    /// Makes the router of a routing that is known to have no [problems](Routing::problems), and may panic on another.
    ///
    /// Without `redaction` no route escalates. A program that names neither that nor [`build`](Self::build) is linked
    /// without regular expressions and Unicode's tables.
    pub fn build_checked(mut self, redaction: Option<&Redaction>) -> Router {
        self.add_missing_settings();
        for (name, strategy, job_use) in strategy::built_in(self.classifier.take()) {
            self.strategies.entry(name.into()).or_insert((strategy, job_use));
        }
        let members = self.members();
        let route = |name: &str, config: &RouteConfig| self.route(name, config, &members, redaction);
        let routes = self.routing.routes.iter().map(|(name, config)| (name.clone(), route(name, config))).collect();
        let every_provider = route("", &RouteConfig::default());
        let router = Router::new(members, routes, every_provider, self.store);
        if let Some(peers) = self.peers {
            peers.join(router.downgrade());
        }
        router
    }

    fn add_missing_settings(&mut self) {
        for (name, _) in &self.providers {
            if self.routing.settings(name).is_none() {
                self.routing.providers.push((name.clone(), ProviderRouting::default()));
            }
        }
    }

    fn members(&self) -> Vec<Arc<Member>> {
        let enabled = self.routing.providers.iter().filter(|(_, settings)| settings.enabled);
        let members = enabled.filter_map(|(name, settings)| {
            let (_, provider) = self.providers.iter().rfind(|(added, _)| added == name)?;
            let identity = self.identities.get(name).map_or("", String::as_str);
            Some(Arc::new(Member::new(
                name,
                identity,
                provider.clone(),
                settings.clone(),
                &self.store,
                self.peers.clone(),
            )))
        });
        members.collect()
    }

    fn route(
        &self,
        name: &str,
        config: &RouteConfig,
        members: &[Arc<Member>],
        redaction: Option<&Redaction>,
    ) -> Arc<Route> {
        let target = |label: &str| {
            let member = members.iter().find(|member| member.name == split(label).0)?;
            Some(Target::new(member.clone(), label))
        };
        let (strategy, job_use) = self.strategies[&config.strategy].clone();
        let race_after = config.race_after.or((config.strategy == LATENCY_SENSITIVE).then_some(DEFAULT_RACE_AFTER));
        let escalation = redaction.filter(|_| !config.escalate_to.is_empty()).map(|redaction| Escalation {
            targets: config.escalate_to.iter().filter_map(|label| target(label)).collect(),
            redactor: (redaction.0)(config.clone(), self.redactor.clone()),
        });
        let sessions = |kind: &str| Sessions::new(format!("{kind} {name}"), &self.store, self.peers.clone());
        Arc::new(Route {
            moves: sessions("sessions"),
            holders: sessions("holders"),
            last_resort: config.last_resort.as_deref().and_then(target),
            race_after: race_after.map(Duration::from_secs_f64),
            escalation,
            job_use,
            ..Route::plain(strategy, self.routing.primary_targets(config).into_iter().filter_map(target).collect())
        })
    }
}
