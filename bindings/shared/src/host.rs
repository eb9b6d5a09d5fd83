//! A host, which builds itself again in a forked child.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use tokio::sync::OnceCell;
use tolmach::{CompileHelper, Config, ConfigError, ConfigFile, Environment};

use crate::{
    Provider, Result, Task,
    process::{PerProcess, Process},
    provider::Target,
};

/// Where a configuration comes from.
#[derive(Clone)]
pub enum Source {
    /// The user's file, or else the vendors' keys in the environment.
    Usual,
    /// A file.
    Path(PathBuf),
    /// What a file would hold, written from a value of the program's.
    Json(String),
}

/// What a host has besides its configuration.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// A command that calls [`compile_for_parent`](crate::compile_for_parent). Uploads can't be loaded without one.
    pub compile_helper: Option<CompileHelper>,
    /// Loads each adapter only when a call first reaches it.
    pub is_lazy: bool,
    /// The variables that name and fill in the configuration; the process's by default.
    pub environment: Environment,
}

/// Every provider and route of a configuration. Clones share everything.
#[derive(Clone)]
pub struct Host(Arc<Recipe>);

struct Recipe {
    file: ConfigFile,
    config: Config,
    settings: Settings,
    has_lines: bool,
    provider_names: Vec<String>,
    built: PerProcess<OnceCell<Built>>,
}

pub(crate) struct Built {
    host: tolmach::Host,
    pub target: Target,
}

impl Host {
    /// Reads a configuration and makes its host, or lists all that is wrong with it.
    pub fn open(source: Source, settings: Settings) -> Task<Self> {
        // The variables are read on the caller's thread, since it may go on to change them.
        let host = match Self::read(source, settings) {
            Ok(host) => host,
            Err(error) => return Task::failed(error.into()),
        };
        Task::spawn(async move {
            host.built().await?;
            Ok(host)
        })
    }

    fn read(source: Source, settings: Settings) -> Result<Self, ConfigError> {
        let file = match &source {
            Source::Usual => ConfigFile::find(settings.environment.get("TOLMACH_CONFIG").as_deref().map(Path::new))?,
            Source::Path(path) => ConfigFile::read(path)?,
            Source::Json(json) => ConfigFile::parse(json).map_err(without_lines)?,
        };
        let file = file.environment(settings.environment.clone());
        let config = file.draft();
        let enabled = config.providers.iter().filter(|(_, provider)| provider.routing.enabled);
        let provider_names = enabled.map(|(name, _)| name.clone()).collect();
        let has_lines = !matches!(source, Source::Json(_));
        Ok(Self(Arc::new(Recipe { file, config, settings, has_lines, provider_names, built: PerProcess::new() })))
    }

    /// The host as a provider, whose models are routes and providers.
    pub fn provider(&self) -> Provider {
        Provider::of_host(self.clone())
    }

    /// The names of the enabled providers, in the order in which they were written.
    pub fn provider_names(&self) -> &[String] {
        &self.0.provider_names
    }

    /// Does some work with the library's host, on its runtime.
    pub fn run<T, F>(&self, work: impl FnOnce(tolmach::Host) -> F + Send + 'static) -> Task<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send,
    {
        let this = self.clone();
        Task::spawn(async move { work(this.built().await?.host.clone()).await })
    }

    pub(crate) async fn built(&self) -> Result<&Built> {
        self.0.built.get_or_init(OnceCell::new).get_or_try_init(|| Box::pin(self.0.build())).await
    }
}

impl Recipe {
    async fn build(&self) -> Result<Built> {
        let process = Process::current();
        let busy_runtime = process.threads()?.busy.handle().clone();
        if self.settings.compile_helper.is_none() {
            // The compiler's own threads don't survive a fork, and can't be started again.
            process.gate.forbid_children("compiles adapters with no helper");
        }
        let builder = tolmach::Host::builder().sandbox(|options| {
            options.compile_helper.clone_from(&self.settings.compile_helper);
            options.busy_runtime = Some(busy_runtime);
        });
        let builder = if self.settings.is_lazy { builder.lazy() } else { builder };
        let built = builder.build(self.config.clone()).await;
        let host = built.map_err(|error| if self.has_lines { error } else { without_lines(error) })?;
        let target = Target::new(Arc::new(host.clone()), host.clone().into(), Some(self.file.clone()));
        Ok(Built { host, target })
    }
}

/// The program never saw the text that its value was written as.
fn without_lines(mut error: ConfigError) -> ConfigError {
    error.problems.iter_mut().for_each(|problem| problem.line = None);
    error
}
