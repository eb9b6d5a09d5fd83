//! The type `local`. Its adapter reads one file; the host gets each named model as such a file, and sizes its limits.

mod factory;
mod model;
mod provider;

use std::{sync::Arc, time::Duration};

use tokio::task::JoinSet;
use tolmach_core::{ErrorCode, JobKind};
use tolmach_local::{FetchProgress, HubNetwork, Stage, Store};
use tolmach_router::Routing;

pub(super) use self::factory::LocalFactory;
pub use self::model::LocalModel;
use super::{Host, HostBuilder};
use crate::{Config, config::local::default_model};

const MIN_BACKOFF: Duration = Duration::from_secs(5);
const MAX_BACKOFF: Duration = Duration::from_secs(600);

type Report = Box<dyn Fn(FetchProgress) + Send + Sync>;

/// The models that a configuration names for its enabled `local` providers.
pub(super) struct LocalModels {
    all: Vec<LocalModel>,
    routing: Routing,
}

/// Downloads that end when the last clone of their host is dropped.
pub(super) type Downloads = Arc<JoinSet<()>>;

impl LocalModels {
    pub fn new(config: &Config, builder: &HostBuilder) -> Arc<Self> {
        let folder = builder.sandbox.options.cache.as_ref().map(|folder| folder.join("models"));
        // A `ca_file` that can't be read is reported with the rest of the configuration.
        let network = builder.network_for(config).unwrap_or_default();
        let network = HubNetwork { extra_roots: network.extra_roots, proxies: network.proxies };
        let store = Store::new(folder, builder.hub.clone(), network);
        let mut all = Vec::new();
        for (name, provider) in
            config.providers.iter().filter(|(name, it)| it.routing.enabled && config.is_local(name, it))
        {
            let default = provider.default_models.get(&JobKind::Text).cloned().or_else(|| default_model(provider));
            all.extend(config.local_sources(name, provider).into_iter().map(|(model, source)| LocalModel {
                provider: name.clone(),
                is_default: default.as_ref() == Some(&model),
                name: model,
                source,
                store: store.clone(),
            }));
        }
        Arc::new(Self { all, routing: config.routing() })
    }

    /// The one that `PROVIDER` or `PROVIDER/MODEL` stands for.
    pub fn find(&self, target: &str) -> Option<&LocalModel> {
        let (provider, name) = target.split_once('/').unwrap_or((target, ""));
        self.all
            .iter()
            .find(|it| it.provider == provider && if name.is_empty() { it.is_default } else { it.name == name })
    }

    /// A last resort is needed when the network is down, which is too late to fetch it.
    pub fn start_downloads(&self) -> Downloads {
        Arc::new(self.all.iter().cloned().map(download_with_retries).collect())
    }
}

async fn download_with_retries(model: LocalModel) {
    let name = model.to_string();
    let mut backoff = MIN_BACKOFF;
    loop {
        let logged = name.clone();
        let outcome = model.get(move |progress| match progress.stage {
            Stage::Waiting => {}
            stage if progress.done == 0 => tracing::info!(model = logged, bytes = progress.total, "{stage}"),
            Stage::Converting if progress.done == progress.total => tracing::info!(model = logged, "quantised"),
            _ => {}
        });
        let Err(error) = outcome.await else { return };
        tracing::warn!(model = name, error = error.message, "a local model is not ready");
        if error.code != ErrorCode::Unavailable {
            return;
        }
        tokio::time::sleep(backoff).await;
        backoff = MAX_BACKOFF.min(backoff * 2);
    }
}

impl Host {
    /// The models that the configuration names for its `local` providers.
    pub fn local_models(&self) -> &[LocalModel] {
        &self.maker.local.all
    }

    /// Where a call for this name may go: each target that is a local model, and `None` for each that is not.
    pub fn local_targets(&self, model: Option<&str>) -> Vec<Option<&LocalModel>> {
        let models = &self.maker.local;
        let asked = |target: &str| Some(format!("{}/{}", target.strip_suffix("/*")?, model?));
        models.routing.targets(model).into_iter().map(|it| models.find(asked(it).as_deref().unwrap_or(it))).collect()
    }
}
