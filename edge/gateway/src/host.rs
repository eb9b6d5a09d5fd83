//! The build's providers and routes, under one caller's settings.

use std::{
    cell::{OnceCell, RefCell},
    collections::VecDeque,
    hint::black_box,
    rc::Rc,
    sync::Arc,
};

use tolmach_core::{Provider, Result, optional};
use tolmach_policy::variables;
use tolmach_router::{Redaction, Router, Routing};
use tolmach_server::Server;

use crate::{
    plan,
    provider::{EdgeProvider, Setup},
    root::Root,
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
    pub provider: Root,
    /// It is made for the first request that needs it.
    pub server: OnceCell<Result<Server>>,
}

/// One that is wrong is not remembered, since its adapter may only have been unlucky.
pub async fn with_settings(json: &str) -> Rc<Host> {
    if let Some(host) = recall(json) {
        return host;
    }
    let settings = Settings::read(json);
    let provider = match &settings {
        Ok(settings) => Box::pin(provider(settings)).await,
        Err(error) => Err(error.clone()),
    };
    let host = Rc::new(Host { settings, provider: Root(provider), server: OnceCell::new() });
    if host.provider.0.is_err() {
        return host;
    }
    // Another call may have made the same meanwhile, and they must share its breakers and limits.
    recall(json).unwrap_or_else(|| remember(json, host))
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
            let variable = variables::prefix(&built.name) + "API_KEY";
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
    let builder =
        providers.into_iter().fold(Router::builder(routing), |builder, (name, it)| builder.provider(name, it));
    Ok(Arc::new(builder.build_checked(redaction)))
}
