//! The configuration: what it can say, where it is found, and what the environment adds to it.

mod adapter;
mod environment;
mod file;
mod flat;
mod implied;
mod least;
#[cfg(feature = "local")]
pub(crate) mod local;
mod preset;
mod problem;
mod provider;
mod sibling;
mod source;
pub(crate) mod vertex;
mod written;

use std::{fs, num::NonZeroU32, path::PathBuf, str::FromStr};

use indexmap::IndexMap;
use serde::Deserialize;
use tolmach_catalog::Catalog;
use tolmach_router::{RouteConfig, Routing};

pub use self::{
    adapter::{AdapterConfig, AdapterGrant},
    environment::Environment,
    file::ConfigFile,
    problem::{ConfigError, Problem, ProblemKind},
    provider::ProviderConfig,
};
pub(crate) use self::{least::least_value, preset::Preset, source::Source};
use crate::uploads::UploadPolicy;

/// Providers, adapters and routes, with every variable filled in. Its `Debug` form shows no key.
///
/// It comes from [`Config::load`], from a [`ConfigFile`], from YAML or JSON text, or from code:
///
/// ```
/// # use tolmach::{Config, ProviderConfig};
/// let parsed: Config = "providers: { fake: { type: echo } }".parse()?;
/// let built = Config::default().provider("fake", ProviderConfig::new("echo"));
/// # Ok::<(), tolmach::ConfigError>(())
/// ```
///
/// Serde reads it literally, with no variables, and **writes its keys in the clear**.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "written::WrittenConfig")]
#[non_exhaustive]
pub struct Config {
    /// The providers by name, in the order in which they were written.
    pub providers: IndexMap<String, ProviderConfig>,
    /// Adapters besides the bundled ones, by the `type` that providers call them.
    pub adapters: IndexMap<String, AdapterConfig>,
    /// The routes by name.
    pub routes: IndexMap<String, RouteConfig>,
    /// A catalogue file that is newer than the bundled one, and wins over it.
    pub catalog: Option<PathBuf>,
    /// A file of certificates in PEM to trust besides the system's roots.
    pub ca_file: Option<PathBuf>,
    /// Lets requests whose address must be public go through a proxy, which then has to see to that itself.
    pub trust_proxy: bool,
    /// The memory that all calls may take together, a local model's weights aside. By default it is the lesser of
    /// 4,096 and half of what the machine or its cgroup has.
    pub memory_mib: Option<NonZeroU32>,
    /// What users' [uploads](crate::uploads) may have.
    pub uploads: UploadPolicy,
    pub(crate) source: Source,
}

impl Config {
    /// The top-level keys that belong to other crates.
    const SECTIONS: &[&str] = &["server", "agent"];

    /// The user's configuration, found as [`ConfigFile::find`] says.
    pub fn load() -> Result<Self, ConfigError> {
        ConfigFile::find(None)?.config()
    }

    /// The same configuration, with this provider.
    #[must_use]
    pub fn provider(mut self, name: impl Into<String>, provider: ProviderConfig) -> Self {
        self.providers.insert(name.into(), provider);
        self
    }

    /// The same configuration, with this adapter.
    #[must_use]
    pub fn adapter(mut self, provider_type: impl Into<String>, adapter: AdapterConfig) -> Self {
        self.adapters.insert(provider_type.into(), adapter);
        self
    }

    /// The same configuration, with this route.
    #[must_use]
    pub fn route(mut self, name: impl Into<String>, route: RouteConfig) -> Self {
        self.routes.insert(name.into(), route);
        self
    }

    pub(crate) fn read_catalog(&self) -> Result<Catalog, Problem> {
        let Some(path) = &self.catalog else { return Ok(Catalog::bundled()) };
        let problem = |why: String| Problem::new("catalog", format!("{}: {why}", path.display()));
        let text = fs::read_to_string(path).map_err(|error| problem(error.to_string()))?;
        Catalog::parse(&text).map_err(|error| problem(error.to_string()))
    }

    pub(crate) fn routing(&self) -> Routing {
        let settings = |(name, provider): (&String, &ProviderConfig)| {
            let settings = provider.routing();
            #[cfg(feature = "local")]
            let settings =
                tolmach_router::ProviderRouting { local: settings.local || self.is_local(name, provider), ..settings };
            (name.clone(), settings)
        };
        Routing {
            providers: self.providers.iter().map(settings).collect(),
            routes: self.routes.clone().into_iter().collect(),
        }
    }
}

/// Reads YAML or JSON, with the process's variables.
impl FromStr for Config {
    type Err = ConfigError;

    fn from_str(text: &str) -> Result<Self, ConfigError> {
        ConfigFile::parse(text)?.config()
    }
}
