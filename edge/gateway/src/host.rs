//! The build's providers and routes, under one caller's settings.

use std::{
    cell::{OnceCell, RefCell},
    collections::VecDeque,
    hint::black_box,
    rc::Rc,
    sync::Arc,
};

use tolmach_core::{
    CallOptions, Destination, Error, EventStream, Job, JobKind, Model, Profile, Provider, Relay, Request,
    Result, TokenCount, async_trait, optional,
};
use tolmach_router::{Redaction, Router, Routing};
use tolmach_server::Server;

use crate::{
    plan,
    provider::{EdgeProvider, Setup},
    settings::{self, Settings},
};

/// A program may make a provider for each of its users' keys, so only those that were used last are remembered.
const MAX_HOSTS: usize = 32;

thread_local! {
    /// By the text of their settings, the most recently used first.
    static HOSTS: RefCell<VecDeque<(String, Rc<Host>)>> = const { RefCell::new(VecDeque::new()) };
}

pub struct Host {
    pub settings: Result<Settings>,
    pub provider: Arc<dyn Provider>,
    /// It is made for the first request that needs it.
    pub server: OnceCell<Result<Server>>,
}

/// A host that can't be made fails every call. So a server checks a client's key before it says why.
pub async fn with_settings(json: &str) -> Rc<Host> {
    if let Some(host) = recall(json) {
        return host;
    }
    let settings = Settings::read(json);
    let provider = match &settings {
        Ok(settings) => Box::pin(provider(settings)).await,
        Err(error) => Err(error.clone()),
    };
    let host = |provider| Rc::new(Host { settings, provider, server: OnceCell::new() });
    match provider {
        // Another call may have made the same meanwhile, and they must share its breakers and limits.
        Ok(provider) => recall(json).unwrap_or_else(|| remember(json, host(provider))),
        Err(error) => host(Arc::new(Broken(error))),
    }
}

fn recall(json: &str) -> Option<Rc<Host>> {
    HOSTS.with_borrow_mut(|hosts| {
        let entry = hosts.remove(hosts.iter().position(|(known, _)| known == json)?)?;
        let host = entry.1.clone();
        hosts.push_front(entry);
        Some(host)
    })
}

fn remember(json: &str, host: Rc<Host>) -> Rc<Host> {
    HOSTS.with_borrow_mut(|hosts| {
        hosts.push_front((json.into(), host.clone()));
        hosts.truncate(MAX_HOSTS);
    });
    host
}

async fn provider(settings: &Settings) -> Result<Arc<dyn Provider>> {
    let plan = plan::get();
    let entries = || (0_u32..).zip(&plan.providers);
    let own_wires = || entries().filter(|(_, built)| built.wire_of.is_none());
    let names: Vec<_> = own_wires().map(|(_, built)| built.name.as_str()).collect();
    settings.check(&names)?;

    let mut providers = Vec::new();
    for (place, built) in own_wires() {
        let overrides = settings.of(&built.name, names.len() == 1)?;
        // Alone, it may be for a server that needs none. On a route its failures would only be hidden.
        if built.needs_key && overrides.api_key.is_none() && plan.routing.is_some() {
            let variable = settings::prefix(&built.name) + "API_KEY";
            return Err(settings::invalid(format!("`{}` needs a key: set {variable}, or its `api_key`", built.name)));
        }
        let other_wire = entries().find(|(_, other)| other.wire_of == Some(place as usize));
        let setup = Setup::new(place, built, overrides, other_wire).await.map_err(|mut error| {
            if names.len() > 1 {
                error.message = format!("`{}`: {}", built.name, error.message);
            }
            error
        })?;
        providers.push((built.name.as_str(), Arc::new(EdgeProvider(Arc::new(setup))) as Arc<dyn Provider>));
    }
    match &plan.routing {
        Some(routing) => optional!(Routes, routed(routing.get(), providers))?,
        None => providers.pop().map(|(_, only)| only).ok_or_else(|| settings::invalid("the build has no provider")),
    }
}

fn routed(routing: &str, providers: Vec<(&str, Arc<dyn Provider>)>) -> Result<Arc<dyn Provider>> {
    let routing: Routing = serde_json::from_str(routing).expect("the build wrote it");
    let escalates = routing.routes.iter().any(|(_, route)| !route.escalate_to.is_empty());
    let redaction = escalates.then(|| optional!(Redaction, black_box(&Redaction::BUILT_IN))).transpose()?;
    let builder = providers.into_iter().fold(Router::builder(routing), |builder, (name, it)| builder.provider(name, it));
    Ok(Arc::new(Routed(builder.build_checked(redaction))))
}

/// A router that gives requests with no model to the route that was built.
struct Routed(Router);

fn or_default(model: Option<&str>) -> Option<&str> {
    model.filter(|model| !model.is_empty()).or(plan::get().default_model.as_deref())
}

#[async_trait]
impl Provider for Routed {
    fn profile(&self, model: Option<&str>) -> Result<Arc<Profile>> {
        self.0.profile(or_default(model))
    }

    fn destinations(&self, model: Option<&str>, job: JobKind) -> Result<Vec<Destination>> {
        self.0.destinations(or_default(model), job)
    }

    fn call(&self, mut job: Job, options: CallOptions) -> EventStream {
        *job.model_mut() = or_default(job.model()).map(Into::into);
        self.0.call(job, options)
    }

    fn relay(&self, mut relay: Relay, options: CallOptions) -> EventStream {
        relay.model = or_default(relay.model.as_deref()).map(Into::into);
        self.0.relay(relay, options)
    }

    async fn models(&self, options: CallOptions) -> Result<Vec<Model>> {
        self.0.models(options).await
    }

    async fn count_tokens(&self, mut request: Request, options: CallOptions) -> Result<TokenCount> {
        request.model = or_default(request.model.as_deref()).map(Into::into);
        self.0.count_tokens(request, options).await
    }
}

struct Broken(Error);

#[async_trait]
impl Provider for Broken {
    fn profile(&self, _: Option<&str>) -> Result<Arc<Profile>> {
        Err(self.0.clone())
    }

    fn call(&self, _: Job, _: CallOptions) -> EventStream {
        self.0.clone().into()
    }

    async fn models(&self, _: CallOptions) -> Result<Vec<Model>> {
        Err(self.0.clone())
    }

    async fn count_tokens(&self, _: Request, _: CallOptions) -> Result<TokenCount> {
        Err(self.0.clone())
    }
}
