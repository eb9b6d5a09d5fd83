//! From a configuration to what a build holds: its adapters, its features, and the plan that the gateway reads.

use std::{collections::BTreeMap, path::PathBuf};

use serde::Serialize;
use tolmach::{Config, HostBuilder, Unpacked, router::Routing, server::ServerConfig};
use tolmach_core::{Feature, JobKind, Json, capability};
use tolmach_policy::{Auth, PortableSettings};
use tolmach_sandbox::{Description, ProviderSettings};

use super::PackError;

/// What is to be built.
#[derive(Debug, Default)]
pub struct Selection {
    /// A provider, adapter, bundled type or route. With none, it is the whole configuration.
    pub name: Option<String>,
    /// Some of [`Feature::DIALECTS`]. With none, one provider gets OpenAI's, and routes get all.
    pub dialects: Vec<Feature>,
    /// Some of [`Feature::JOBS`]. With none, one provider gets text if it does that, and otherwise all are taken.
    pub jobs: Vec<Feature>,
}

/// All that goes into a build. It holds no key.
#[derive(Debug)]
pub struct Bundle {
    /// The JSON that the gateway reads.
    pub plan: String,
    /// What runs each of the plan's providers.
    pub slots: Vec<Slot>,
    /// The code to keep.
    pub features: Vec<Feature>,
    /// The providers' settings, as the plan has them.
    pub providers: Vec<PortableSettings>,
    /// Whether its calls go through a router.
    pub is_routed: bool,
}

/// One provider's adapter.
#[derive(Debug)]
pub struct Slot {
    /// The very file that the host loads.
    pub component: Vec<u8>,
    /// The files that it is granted, by name.
    pub files: BTreeMap<String, PathBuf>,
    /// The most memory that it may have before it is given a call's budget.
    pub memory_bytes: u64,
    /// Whether its requests are signed with SigV4.
    pub signs: bool,
}

#[derive(Serialize)]
struct Plan<'a> {
    providers: &'a [PortableSettings],
    routing: Option<Routing>,
    /// The route for requests that name no model.
    default_model: Option<&'a str>,
    server: &'a ServerConfig,
    catalog: Json,
}

impl Selection {
    /// Whether it is a route or the whole configuration. A route wins over a provider of its name, as on the host.
    pub fn is_routed(&self, config: &Config) -> bool {
        self.name.as_ref().is_none_or(|name| config.routes.contains_key(name))
    }

    /// Loads and checks the adapters, and refuses each setting that the edge can't keep.
    pub async fn bundle(
        &self,
        host: &HostBuilder,
        config: &Config,
        server: &ServerConfig,
    ) -> Result<Bundle, PackError> {
        refuse("the server can't run at the edge as it is configured", server.edge_problems())?;
        let routing = self.is_routed(config).then(|| host.unpack_routes(config, self.name.as_deref())).transpose()?;
        let names: Vec<_> = match &routing {
            Some(routing) => routing.providers.iter().map(|(name, _)| name).collect(),
            None => self.name.iter().collect(),
        };
        let mut providers = Vec::new();
        for name in names {
            let provider = host.unpack(config, name).await?;
            refuse(&format!("`{name}` can't run at the edge"), edge_problems(&provider.settings))?;
            providers.push(provider);
        }
        let first = providers.first().ok_or_else(|| unsupported("there is no enabled provider to build".into()))?;

        let mut features = self.features(routing.is_some(), &providers)?;
        if let Some(routing) = &routing {
            features.push(Feature::Routes);
            let escalates = routing.routes.iter().any(|(_, route)| !route.escalate_to.is_empty());
            features.extend(escalates.then_some(Feature::Redaction));
        }
        let mut bundle = Bundle {
            plan: String::new(),
            slots: Vec::new(),
            features,
            providers: Vec::new(),
            is_routed: routing.is_some(),
        };
        for provider in &providers {
            check_granted(provider, &bundle.features)?;
            let Unpacked { component, settings, files, description, .. } = provider;
            let portable =
                PortableSettings { needs_key: provider.needs_key, ..bundle.portable(settings, description)? };
            bundle.add(portable, component, settings, files.clone());
        }
        // It is a second adapter, so a build that is only for chat does without.
        if bundle.features.contains(&Feature::Responses) {
            bundle.add_other_wires(host, &providers).await?;
        }

        let kinds: Vec<_> = bundle.providers.iter().map(|it| (it.provider_type.as_str(), it.kind.as_str())).collect();
        let plan = Plan {
            providers: &bundle.providers,
            default_model: self.name.as_deref().filter(|name| routing.is_some() && !name.contains('*')),
            routing,
            server,
            catalog: first.settings.catalog.excerpt(&kinds).parse().map_err(unwritable)?,
        };
        Ok(Bundle { plan: serde_json::to_string(&plan).map_err(unwritable)?, ..bundle })
    }

    /// The dialects and the jobs.
    fn features(&self, is_routed: bool, providers: &[Unpacked]) -> Result<Vec<Feature>, PackError> {
        let jobs =
            providers.iter().flat_map(|provider| &provider.description.jobs).filter(|job| **job != JobKind::Tokens);
        let done: Vec<_> = jobs.filter_map(|job| Feature::of(*job)).collect();
        if let Some(job) = self.jobs.iter().find(|job| !done.contains(job)) {
            return Err(unsupported(format!("no adapter of this build does the job `{}`", job.as_str())));
        }
        let jobs = match &self.jobs[..] {
            [] if !is_routed && done.contains(&Feature::Text) => &[Feature::Text],
            [] => &done[..],
            asked => asked,
        };
        let dialects = match &self.dialects[..] {
            [] if is_routed => &Feature::DIALECTS[..],
            [] => &[Feature::OpenAi],
            asked => asked,
        };
        let mut features = [dialects, jobs].concat();
        features.sort();
        features.dedup();
        Ok(features)
    }
}

impl Bundle {
    fn add(
        &mut self,
        portable: PortableSettings,
        component: &[u8],
        settings: &ProviderSettings,
        files: BTreeMap<String, PathBuf>,
    ) {
        let jobs = portable.jobs.iter().chain([&JobKind::Models]);
        let memory = jobs.map(|job| settings.limits.budget(*job, 0, 0).memory);
        let signs = matches!(settings.grant.auth, Auth::SigV4(_));
        self.slots.push(Slot { component: component.into(), files, memory_bytes: memory.max().unwrap_or(0), signs });
        self.providers.push(portable);
    }

    async fn add_other_wires(&mut self, host: &HostBuilder, providers: &[Unpacked]) -> Result<(), PackError> {
        for (place, provider) in providers.iter().enumerate() {
            let Some((component, settings)) = &provider.other_wire else { continue };
            let adapter =
                host.load_adapter(component.clone()).await.map_err(|error| PackError::Compose(error.into()))?;
            let (description, _) = adapter.examine(settings).await.map_err(|error| PackError::Compose(error.into()))?;
            let portable = self.portable(settings, &description)?;
            let portable = PortableSettings { needs_key: provider.needs_key, wire_of: Some(place), ..portable };
            self.add(portable, component, settings, BTreeMap::new());
        }
        Ok(())
    }

    /// Its grant is cut down to the jobs that the build has.
    fn portable(&self, settings: &ProviderSettings, description: &Description) -> Result<PortableSettings, PackError> {
        let jobs = kept(&description.jobs, &self.features);
        let mut settings = settings.clone();
        settings.grant.allow.retain(|job, _| jobs.contains(job));
        let options = settings.options.map(|options| options.parse()).transpose();
        Ok(PortableSettings {
            name: settings.name,
            provider_type: settings.provider_type,
            grant: Json::of(&settings.grant).map_err(unwritable)?,
            jobs,
            kind: description.kind.clone(),
            relays: description.capabilities.iter().any(|word| word.starts_with(capability::RELAY)),
            needs_key: false,
            wire_of: None,
            fixed_headers: settings.fixed_headers.names().map(ToString::to_string).collect(),
            account: settings.account,
            options: options.map_err(unwritable)?.unwrap_or_default(),
            default_model: settings.default_model,
            default_models: settings.default_models,
            defaults: settings.defaults,
            models: settings.models,
            limits: settings.limits,
            timeouts: settings.timeouts,
        })
    }
}

fn kept(jobs: &[JobKind], features: &[Feature]) -> Vec<JobKind> {
    jobs.iter().copied().filter(|job| Feature::of(*job).is_none_or(|needed| features.contains(&needed))).collect()
}

fn edge_problems(settings: &ProviderSettings) -> Vec<String> {
    let mut problems = Vec::new();
    if matches!(settings.grant.auth, Auth::Token(_) | Auth::Google | Auth::Entra) {
        problems.push("tokens can't be fetched at the edge; set `auth: bearer`, and give a token as the key".into());
    }
    if settings.grant.public_only {
        problems.push("`public_only` can't be kept where the runtime looks names up".into());
    }
    problems
}

/// An adapter with no routes would be deployed only to fail every call.
fn check_granted(Unpacked { settings, description, .. }: &Unpacked, features: &[Feature]) -> Result<(), PackError> {
    let asks = &description.asks;
    let jobs = kept(&description.jobs, features);
    let asked: Vec<_> = asks.routes.iter().filter(|(job, _)| jobs.contains(job)).collect();
    let mut main_jobs =
        asked.iter().map(|(job, _)| **job).filter(|job| !matches!(job, JobKind::Models | JobKind::Tokens));
    if main_jobs.clone().next().is_none() || main_jobs.any(|job| settings.grant.allow.contains_key(&job)) {
        return Ok(());
    }
    let routes =
        asked.iter().flat_map(|(job, routes)| routes.iter().map(move |route| ("allow", format!("{job}={route}"))));
    let headers = asks.headers.iter().map(|name| ("header", name.clone()));
    let auth = asks.auth.iter().map(|auth| match &auth.name {
        Some(name) => ("auth", format!("{}={name}", auth.scheme)),
        None => ("auth", auth.scheme.clone()),
    });
    // The line is likely to be pasted into a shell.
    let flag = |(flag, value): (&str, String)| format!(" --{flag} '{}'", value.replace('\'', r"'\''"));
    let flags: String = routes.chain(headers).chain(auth).map(flag).collect();
    let name = &settings.name;
    Err(unsupported(format!("`{name}` has no grant; if you trust it with what it asks for, add{flags}")))
}

fn refuse(what: &str, problems: Vec<String>) -> Result<(), PackError> {
    if problems.is_empty() { Ok(()) } else { Err(unsupported(format!("{what}: {}", problems.join("; ")))) }
}

fn unsupported(message: String) -> PackError {
    PackError::Unsupported(message)
}

fn unwritable(error: impl std::error::Error + Send + Sync + 'static) -> PackError {
    PackError::Compose(error.into())
}
