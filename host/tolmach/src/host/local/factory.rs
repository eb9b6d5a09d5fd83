//! Makes providers of the type `local`.

use std::{sync::Arc, thread::available_parallelism};

use tokio::sync::OnceCell;
use tolmach_core::{Provider, Result, async_trait};
use tolmach_local::ModelSource;

use super::{LocalModel, LocalModels, Report, provider::LocalProvider};
use crate::{
    AdapterGrant, ConfigError, Factory, Problem, ProviderConfig,
    config::local::LOCAL,
    host::{memory::machine_bytes, sandboxed::Sandboxed},
};

#[derive(Clone)]
pub(in crate::host) struct LocalFactory {
    adapter: Arc<Sandboxed>,
    models: Arc<LocalModels>,
}

#[async_trait]
impl Factory for LocalFactory {
    /// It downloads nothing. Its models are those of the configuration, whatever `settings` may name.
    async fn make(&self, name: &str, settings: &ProviderConfig) -> Result<Arc<dyn Provider>, ConfigError> {
        let problem = |message: String| ConfigError::from(Problem::new(format!("providers.{name}"), message));
        let models: Vec<_> = self.models.all.iter().filter(|model| model.provider == name).cloned().collect();
        if models.is_empty() {
            return Err(problem("only a provider in the configuration can be `local`, since that reads files".into()));
        }
        // A last resort that can't be run must show now, and not in an outage.
        for model in &models {
            let ModelSource::Path(path) = &model.source else { continue };
            let absent =
                |error| problem(format!("{}: {error}; a model on the hub is named OWNER/NAME", path.display()));
            if !tokio::fs::metadata(path).await.map_err(absent)?.is_dir() {
                model.get(|_| {}).await.map_err(|error| problem(error.message.clone()))?;
            }
        }
        let settings = ProviderConfig { files: Default::default(), ..settings.clone() };
        let profile = self.adapter.make(name, &settings).await?.profile(None);
        let profile = profile.map_err(|error| problem(error.to_string()))?;
        let models = models.into_iter().map(|model| (model, OnceCell::new())).collect();
        Ok(Arc::new(LocalProvider { factory: self.clone(), profile, settings: Arc::new(settings), models }))
    }

    async fn grant(&self) -> Option<AdapterGrant> {
        self.adapter.grant().await
    }
}

impl LocalFactory {
    /// The factory of a bundled type, which is its adapter's own unless the type is `local`.
    pub fn around(adapter: Arc<Sandboxed>, kind: &str, models: &Arc<LocalModels>) -> Arc<dyn Factory> {
        if kind == LOCAL { Arc::new(Self { adapter, models: models.clone() }) } else { adapter }
    }

    /// Gets a model, and makes the sandboxed provider that runs it.
    pub(super) async fn load(
        &self,
        model: &LocalModel,
        settings: &ProviderConfig,
        report: Report,
    ) -> Result<Arc<dyn Provider>> {
        let mut settings = model.settings(settings.clone(), report).await?;
        let processors = available_parallelism().map_or(1, Into::into);
        let calls = max_concurrency(
            settings.limits.memory_mib.unwrap_or(0),
            self.models.all.len(),
            machine_bytes() >> 20,
            processors,
        );
        settings.limits.concurrency.get_or_insert(calls);
        Ok(self.adapter.make(&model.provider, &settings).await?)
    }
}

/// Each call has its own copy of its model. The models share half of the memory, and more calls than processors gain nothing.
fn max_concurrency(call_mib: u64, models: usize, machine_mib: u64, processors: usize) -> u32 {
    (machine_mib / 2 / models as u64 / call_mib.max(1)).clamp(1, processors as u64) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_are_bounded_by_memory_and_by_processors() {
        assert_eq!(max_concurrency(754, 1, 16_384, 64), 10);
        assert_eq!(max_concurrency(754, 2, 16_384, 64), 5);
        assert_eq!(max_concurrency(754, 1, 16_384, 2), 2);
        assert_eq!(max_concurrency(4096, 1, 2048, 8), 1);
    }
}
