//! One provider over many.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use futures_util::future::join_all;
use tolmach_core::{
    CallOptions, Destination, ErrorCode, EventStream, Job, JobKind, Model, Profile, Provider, Relay, Request, Result,
    TokenCount, async_trait, pair_tool_calls, time::Instant,
};

use crate::{
    Candidate, Choice, ProviderStatus, SharedRate,
    call::{self, Plan, Work},
    config::{Named, is_pattern, not_found, resolve},
    health::{Member, Store},
    route::Route,
    strategy,
    target::Target,
};

/// One provider over many, with the only retry loop in tolmach. Clones share breakers, waits and limits.
///
/// A job's model is `ROUTE`, `PROVIDER` or `PROVIDER/MODEL`. With none, it is the route `default`, or else every
/// provider by priority.
#[derive(Clone)]
pub struct Router(Arc<Tables>);

struct Tables {
    /// Each provider, and the route that leads to it alone.
    members: Vec<(Arc<Member>, Arc<Route>)>,
    routes: Vec<(String, Arc<Route>)>,
    every_provider: Arc<Route>,
    store: Arc<Store>,
}

/// A router as its [`Peers`](crate::Peers) know it. It doesn't keep the router alive.
#[derive(Clone)]
pub struct WeakRouter(Weak<Tables>);

impl WeakRouter {
    /// Whether the router is still in use.
    pub fn is_alive(&self) -> bool {
        self.0.strong_count() > 0
    }

    /// Applies a note that some replica has published, and that lasts so much longer.
    pub fn hear(&self, note: &str, lasts: Duration) {
        if let (Some(tables), Ok(note)) = (self.0.upgrade(), serde_json::from_str(note)) {
            tables.store.hear(note, Instant::now() + lasts);
        }
    }

    /// The shared limits of the providers that a call for this model may go to first.
    pub fn rates(&self, model: Option<&str>) -> Vec<SharedRate> {
        let Some(router) = self.0.upgrade().map(Router) else { return Vec::new() };
        let targets = router.route(model).into_iter().flat_map(|(route, _)| &route.primary);
        let rates = targets.filter_map(|target| target.member.limiter.as_ref()?.shared_rate());
        let mut rates: Vec<_> = rates.cloned().collect();
        rates.sort_by(|one, other| one.name.cmp(&other.name));
        rates.dedup_by(|one, other| one.name == other.name);
        rates
    }
}

impl Router {
    /// How each provider is doing.
    pub fn status(&self) -> Vec<ProviderStatus> {
        self.0.members.iter().map(|(member, _)| member.status()).collect()
    }

    /// Where its routes lead: `PROVIDER`, `PROVIDER/MODEL` or `PROVIDER/*`, once for each mention.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        let targets = self.0.routes.iter().flat_map(|(_, route)| {
            let escalations = route.escalation.iter().flat_map(|escalation| &escalation.targets);
            route.primary.iter().chain(&route.last_resort).chain(escalations)
        });
        targets.map(|target| target.label.as_str())
    }

    pub(crate) fn new(
        members: Vec<Arc<Member>>,
        routes: Vec<(String, Arc<Route>)>,
        every: Arc<Route>,
        store: Arc<Store>,
    ) -> Self {
        let members = members.into_iter().map(|member| {
            let target = Target::new(member.clone(), &format!("{}/*", member.name));
            (member, Arc::new(Route::plain(Arc::new(strategy::as_listed), vec![target])))
        });
        Self(Arc::new(Tables { members: members.collect(), routes, every_provider: every, store }))
    }

    pub(crate) fn downgrade(&self) -> WeakRouter {
        WeakRouter(Arc::downgrade(&self.0))
    }

    /// The route for a model's name, and the name that its `PROVIDER/*` targets ask for.
    fn route<'n>(&self, model: Option<&'n str>) -> Result<(&Arc<Route>, Option<&'n str>)> {
        let found = match resolve(&self.0.routes, model) {
            Named::Route(route) => Some((route, model.filter(|model| !model.is_empty()))),
            Named::Provider(name, model) => {
                self.0.members.iter().find(|(member, _)| member.name == name).map(|(_, route)| (route, model))
            }
            Named::EveryProvider => Some((&self.0.every_provider, None)),
        };
        let usable = |route: &Route| !route.primary.is_empty() || route.last_resort.is_some();
        found.filter(|(route, _)| usable(route)).ok_or_else(|| not_found(model))
    }

    /// A name that stands for whichever model is its first choice.
    fn alias(&self, name: &str) -> Option<(Model, Arc<Profile>)> {
        let profile = self.profile(Some(name)).ok()?;
        let facts = profile.facts(None).map(Arc::unwrap_or_clone).unwrap_or_default();
        Some((Model { id: name.to_owned(), facts, extra: profile.extra.clone(), ..Model::default() }, profile))
    }
}

#[async_trait]
impl Provider for Router {
    fn profile(&self, model: Option<&str>) -> Result<Arc<Profile>> {
        let (route, name) = self.route(model)?;
        // A fixed session makes the choice the same every time.
        let choice = Choice { job: &Job::Text(Request::default()), session: Some("") };
        let mut first = match route.ranked(&choice, name)?.into_iter().next() {
            Some(first) => first,
            None => {
                let target = route.primary.first().or(route.last_resort.as_ref()).ok_or_else(|| not_found(model))?;
                Candidate::new(target, JobKind::Text, name)?
            }
        };
        if first.asked.is_some() && first.asked != first.profile.default_model {
            Arc::make_mut(&mut first.profile).default_model = first.asked;
        }
        Ok(first.profile)
    }

    fn destinations(&self, model: Option<&str>, job: JobKind) -> Result<Vec<Destination>> {
        let (route, name) = self.route(model)?;
        route.destinations(job, name)
    }

    fn call(&self, mut job: Job, options: CallOptions) -> EventStream {
        let choice = Choice { job: &job, session: options.session.as_deref() };
        let plan = match self.route(job.model()).and_then(|(route, name)| Plan::for_job(route, &choice, name)) {
            Ok(plan) => plan,
            Err(error) => return error.into(),
        };
        let warnings = match &mut job {
            Job::Text(request) => pair_tool_calls(&mut request.messages),
            _ => Vec::new(),
        };
        call::stream(plan, Work::Job(job, warnings), options)
    }

    fn relay(&self, relay: Relay, options: CallOptions) -> EventStream {
        let router = self.clone();
        EventStream::after_reading(relay.request.size(), move || {
            let routed = router.route(relay.model.as_deref());
            routed.and_then(|(route, name)| call::relay(route, name, &relay, options)).unwrap_or_else(EventStream::from)
        })
    }

    /// Routes, providers that have a default model, and each `PROVIDER/MODEL`. A provider that can't list its models
    /// gives those in its configuration; it is an error only if every provider fails.
    async fn models(&self, options: CallOptions) -> Result<Vec<Model>> {
        let lists = join_all(self.0.members.iter().map(|(_, route)| list_models(route, options.clone()))).await;
        let failed = |list: &Result<_>| list.as_ref().is_err_and(|error| error.code != ErrorCode::Unsupported);
        if let Some(Err(error)) = lists.first().filter(|_| lists.iter().all(failed)) {
            return Err(error.clone());
        }
        let routes = self.0.routes.iter().filter(|(name, _)| !is_pattern(name));
        let mut models: Vec<_> = routes.filter_map(|(name, _)| Some(self.alias(name)?.0)).collect();
        for ((member, _), list) in self.0.members.iter().zip(lists) {
            if let Some((alias, profile)) = self.alias(&member.name)
                && profile.default_model.is_some()
                && models.iter().all(|route| route.id != alias.id)
            {
                models.push(alias);
            }
            let list = list.unwrap_or_else(|error| {
                if error.code != ErrorCode::Unsupported {
                    tracing::warn!(provider = member.name, %error, "could not list the models");
                }
                Vec::new()
            });
            let all = member.provider.profile(None)?.with_configured_models(list);
            models.extend(all.into_iter().map(|model| Model { id: format!("{}/{}", member.name, model.id), ..model }));
        }
        Ok(models)
    }

    async fn count_tokens(&self, request: Request, options: CallOptions) -> Result<TokenCount> {
        let job = Job::Text(request);
        let (route, name) = self.route(job.model())?;
        let plan = Plan::for_count(route, &Choice { job: &job, session: options.session.as_deref() }, name)?;
        let Job::Text(mut request) = job else { unreachable!("it was wrapped above") };
        pair_tool_calls(&mut request.messages);
        let ask = move |to: Candidate, options| async move {
            let request = Request { model: to.asked, ..request };
            to.target.member.provider.count_tokens(request, options).await
        };
        let (count, attempts) = call::query(plan, options, ask).await?;
        // Another model's count says only roughly what the first choice would read.
        let elsewhere = attempts.windows(2).any(|pair| pair[0].provider != pair[1].provider);
        Ok(TokenCount { estimated: count.estimated || elsewhere, ..count })
    }
}

/// The models of a provider, by the route that leads to it alone.
async fn list_models(route: &Arc<Route>, options: CallOptions) -> Result<Vec<Model>> {
    let ask = |to: Candidate, options| async move { to.member().provider.models(options).await };
    let (models, _) = call::query(Plan::for_models(route)?, options, ask).await?;
    Ok(models)
}
