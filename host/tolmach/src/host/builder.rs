//! Makes a host, or lists everything that stands in the way.

use std::{collections::HashMap, fs, sync::Arc};

use futures_util::future::{join, join_all};
use indexmap::IndexMap;
use tolmach_catalog::Catalog;
use tolmach_core::{Provider, Registry};
use tolmach_router::{ProviderRouting, RouterBuilder, Routing};
use tolmach_sandbox::{
    Adapter, CompileHelper, LoadError, SandboxOptions,
    egress::{KeyFile, KeySource, Network, NetworkOptions},
};

#[cfg(feature = "local")]
use super::local::{LocalFactory, LocalModels};
use super::{
    Factory, Host, Maker, Slot,
    sandboxed::{Component, LazySandbox, Runtime, Sandboxed},
};
use crate::{AdapterConfig, Config, ConfigError, Problem, ProviderConfig, config::Preset, document::Node};

/// What a [`Host`] has besides its configuration. Clones share one sandbox, so reloading a file doesn't start another.
/// A host that is built while an earlier one is in use also takes up its providers' waits, breakers and counts.
#[derive(Clone, Default)]
#[must_use]
pub struct HostBuilder {
    pub(super) sandbox: Arc<LazySandbox>,
    network: NetworkOptions,
    router: RouterBuilder,
    kinds: Vec<(String, Arc<dyn Factory>)>,
    providers: IndexMap<String, Arc<dyn Provider>>,
    #[cfg(feature = "tokenizer")]
    tokenizers: crate::Tokenizers,
    #[cfg(feature = "local")]
    pub(super) hub: crate::models::HubOptions,
    #[cfg(feature = "local")]
    gets_models_on_demand: bool,
    is_lazy: bool,
    allows_unbounded_compile: bool,
}

impl HostBuilder {
    /// Adds a provider of your own, such as an [`FnProvider`](crate::FnProvider). Routes can name it. If the
    /// configuration has an entry of that name, this takes its place and keeps its routing settings.
    pub fn provider(mut self, name: impl Into<String>, provider: impl Provider + 'static) -> Self {
        self.providers.insert(name.into(), Arc::new(provider));
        self
    }

    /// Adds a `type` that the configuration's providers can have.
    pub fn kind(mut self, kind: impl Into<String>, factory: impl Factory + 'static) -> Self {
        self.kinds.push((kind.into(), Arc::new(factory)));
        self
    }

    /// Changes how adapters are compiled and run. Compiled adapters are kept in the folder that `TOLMACH_CACHE` names,
    /// or else in `tolmach` in the user's cache folder.
    pub fn sandbox(self, change: impl FnOnce(&mut SandboxOptions)) -> Self {
        let mut options = self.sandbox.options.clone();
        change(&mut options);
        Self { sandbox: Arc::new(LazySandbox::new(options)), ..self }
    }

    /// Compiles components in a child process, where their cost is bounded. Uploads need that.
    pub fn compile_helper(self, helper: CompileHelper) -> Self {
        self.sandbox(|options| options.compile_helper = Some(helper))
    }

    /// Sets how vendors are reached. The configuration's `ca_file` and `trust_proxy` add to it.
    pub fn network(self, network: NetworkOptions) -> Self {
        Self { network, ..self }
    }

    /// Adds strategies, a classifier or a redactor to the router.
    pub fn router(mut self, change: impl FnOnce(RouterBuilder) -> RouterBuilder) -> Self {
        self.router = change(self.router);
        self
    }

    /// Sets the local tokenizers, so that the configuration can name your own.
    #[cfg(feature = "tokenizer")]
    pub fn tokenizers(self, tokenizers: crate::Tokenizers) -> Self {
        Self { tokenizers, ..self }
    }

    /// Changes where `local` downloads models from and to. The usual `HF_*` variables say that otherwise.
    #[cfg(feature = "local")]
    pub fn hub(mut self, change: impl FnOnce(&mut crate::models::HubOptions)) -> Self {
        change(&mut self.hub);
        self
    }

    /// Gets a local model only when a call reaches it or you [`get`](crate::LocalModel::get) it. Otherwise the host
    /// starts on them all when it is built, since a last resort is needed when the network is down.
    #[cfg(feature = "local")]
    pub fn models_on_demand(self) -> Self {
        Self { gets_models_on_demand: true, ..self }
    }

    /// Loads each adapter only when a call first reaches it, so that start-up costs the same however many there are.
    /// What is wrong with an adapter, its options or its key is then that call's error. Local models are got on demand too.
    pub fn lazy(self) -> Self {
        Self { is_lazy: true, ..self }
    }

    /// Lets components be loaded at run time with no [`CompileHelper`]. Compiling one can then
    /// take minutes and gigabytes of this process, so this is for components that you trust.
    pub fn allow_unbounded_compile(self) -> Self {
        Self { allows_unbounded_compile: true, ..self }
    }

    fn may_load_uploads(&self) -> bool {
        self.allows_unbounded_compile || self.sandbox.options.compile_helper.is_some()
    }

    /// Loads a component as [`Host::register_adapter`] would, to look at it or test it.
    pub async fn load_adapter(&self, component: impl Into<bytes::Bytes>) -> Result<Adapter, LoadError> {
        if !self.may_load_uploads() {
            return Err(LoadError::UnboundedCompile);
        }
        self.sandbox.get().await?.load(component, None).await
    }

    /// Makes the host, or lists all that is wrong with the configuration.
    pub async fn build(self, mut config: Config) -> Result<Host, ConfigError> {
        let can_wait =
            |problem: &mut Problem| self.is_lazy && config.providers.keys().any(|name| problem.is_about_key_of(name));
        let key_problems = config.source.problems.extract_if(.., can_wait).collect();
        let mut found = Vec::new();
        let setting = if config.ca_file.is_some() { "ca_file" } else { "" };
        let start = |options| Network::new(options).map_err(|error| Problem::new(setting, error.to_string()));
        let network = self.network_for(&config).and_then(start).or_else(|problem| {
            found.push(problem);
            Network::new(NetworkOptions::default()).map_err(|error| Problem::new("", error.to_string()))
        })?;
        let catalog = config.read_catalog().map_err(|problem| found.push(problem)).unwrap_or_default();
        let (maker, adapters) = self.maker(&config, network, catalog, key_problems);
        let providers = self.slots(&config, &maker, &mut found);
        if !self.is_lazy {
            found.extend(load(&config, &adapters, &providers).await);
        }

        let routing = self.routing(&config);
        let wrong_routes = routing.problems(&self.router.strategy_names());
        found.extend(wrong_routes.into_iter().map(|problem| Problem::new(problem.path, problem.message)));
        found.retain(|problem| !config.source.has_problem(&problem.setting));
        let problems = [config.source.problems.clone(), found].concat();
        if !problems.is_empty() {
            return Err(config.source.error(problems));
        }

        let router = self.router.routing(routing);
        let router = config.providers.iter().fold(router, |router, (name, it)| router.identity(name, it.identity()));
        let router = providers.iter().fold(router, |router, (name, slot)| router.provider(name, slot.for_router()));
        let router = router.build().map_err(|problems| Problem::new("routes", problems.to_string()))?;
        self.sandbox.options.memory.set_limit(config.memory_mib.map(|mib| u64::from(mib.get()) << 20));
        Ok(Host {
            #[cfg(feature = "local")]
            _downloads: (!self.gets_models_on_demand && !self.is_lazy).then(|| maker.local.start_downloads()),
            router,
            maker,
            providers: Arc::new(providers),
        })
    }

    /// How vendors are reached, with what the configuration adds.
    pub fn network_for(&self, config: &Config) -> Result<NetworkOptions, Problem> {
        let mut options = self.network.clone();
        options.trust_proxy |= config.trust_proxy;
        if let Some(path) = &config.ca_file {
            let roots =
                fs::read(path).map_err(|error| Problem::new("ca_file", format!("{}: {error}", path.display())))?;
            let given = options.extra_roots.take().map(|given| [given, b"\n".into()].concat());
            options.extra_roots = Some([given.unwrap_or_default(), roots].concat());
        }
        Ok(options)
    }

    /// The registry of kinds, and the configuration's own adapters. Later kinds hide earlier ones.
    fn maker(
        &self,
        config: &Config,
        network: Network,
        catalog: Catalog,
        key_problems: Vec<Problem>,
    ) -> (Arc<Maker>, Vec<(String, Arc<Component>)>) {
        let kinds = Registry::<dyn Factory>::default();
        let runtime = Runtime { sandbox: self.sandbox.clone(), network, catalog };
        let mut components = HashMap::new();
        #[cfg(feature = "local")]
        let local = LocalModels::new(config, self);
        for (name, bundled) in Preset::types() {
            let new = || Component::new(bundled.name, AdapterConfig::bytes(bundled.component), &runtime);
            let component = components.entry(bundled.name).or_insert_with(new);
            let adapter = Arc::new(Sandboxed::new(component.clone(), Some(name)));
            #[cfg(feature = "local")]
            let adapter = LocalFactory::around(adapter, name, &local);
            kinds.register(name, adapter).keep();
        }
        let mut adapters = Vec::new();
        for (name, adapter) in &config.adapters {
            let component = Component::new(name, adapter.clone(), &runtime);
            kinds.register(name, Arc::new(Sandboxed::new(component.clone(), None))).keep();
            adapters.push((name.clone(), component));
        }
        for (name, factory) in &self.kinds {
            kinds.register(name, factory.clone()).keep();
        }
        let maker = Maker {
            kinds,
            runtime,
            source: config.source.clone(),
            key_problems,
            may_load_uploads: self.may_load_uploads(),
            uploads: config.uploads.clone(),
            #[cfg(feature = "local")]
            local,
            #[cfg(feature = "tokenizer")]
            tokenizers: self.tokenizers.clone(),
        };
        (Arc::new(maker), adapters)
    }

    /// The enabled providers whose types are known.
    fn slots(&self, config: &Config, maker: &Arc<Maker>, found: &mut Vec<Problem>) -> IndexMap<String, Slot> {
        let mut slots = IndexMap::new();
        for (name, settings) in config.providers.iter().filter(|(_, settings)| settings.routing.enabled) {
            let own = self.providers.get(name).cloned();
            if own.is_none()
                && let Err(error) = maker.factory(name, settings)
                && !(self.is_lazy && error.problems.iter().all(|problem| problem.is_about_key_of(name)))
            {
                found.extend(error.problems);
            } else {
                slots.insert(name.clone(), Slot::new(name, settings, maker.clone(), own));
            }
        }
        for (name, own) in self.providers.iter().filter(|(name, _)| !config.providers.contains_key(*name)) {
            slots.insert(name.clone(), Slot::new(name, &ProviderConfig::default(), maker.clone(), Some(own.clone())));
        }
        slots
    }

    pub(super) fn routing(&self, config: &Config) -> Routing {
        let mut routing = config.routing();
        // A provider that was left out as wrong still has its name, so routes that use it are not wrong too.
        let written = config.source.root.get("providers").into_iter().flat_map(Node::keys);
        let wrong = written.filter(|name| config.source.has_problem(&format!("providers.{name}")));
        let others = self.providers.keys().map(String::as_str).chain(wrong);
        let others = others.filter(|name| !config.providers.contains_key(*name));
        routing.providers.extend(others.map(|name| (name.into(), ProviderRouting::default())));
        routing
    }
}

/// Loads adapters and makes providers, except those whose settings are known to be wrong or which are switched off.
async fn load(config: &Config, adapters: &[(String, Arc<Component>)], slots: &IndexMap<String, Slot>) -> Vec<Problem> {
    let is_valid = |setting: String| !config.source.problems.iter().any(|problem| problem.is_within(&setting));
    // An adapter whose pin or grant could not be read is never run.
    let is_ready = |name: &str| {
        let provider_type = config.providers.get(name).map_or(name, |settings| settings.type_or(name));
        is_valid(format!("providers.{name}")) && is_valid(format!("adapters.{provider_type}"))
    };
    let is_switched_off = |adapter: &str| {
        let mut users = config.providers.iter().filter(|(name, settings)| settings.type_or(name) == adapter).peekable();
        users.peek().is_some() && users.all(|(_, settings)| !settings.routing.enabled)
    };
    let adapters = adapters.iter().filter(|(name, _)| !is_switched_off(name) && is_valid(format!("adapters.{name}")));
    let adapters = join_all(adapters.map(|(_, component)| component.load()));
    let ready = slots.iter().filter(|(name, _)| is_ready(name));
    let (adapters, providers) = join(adapters, join_all(ready.map(|(_, slot)| slot.load()))).await;
    let errors = adapters.into_iter().filter_map(Result::err).chain(providers.into_iter().filter_map(Result::err));
    let mut found: Vec<_> = errors.flat_map(|error| error.problems).collect();

    for (name, settings) in config.providers.iter().filter(|(name, _)| slots.contains_key(*name)) {
        if let Some(path) = &settings.api_key_file
            && let Err(error) = KeyFile(path.clone()).key().await
        {
            found.push(Problem::new(format!("providers.{name}.api_key_file"), &error.message));
        }
    }
    found
}
