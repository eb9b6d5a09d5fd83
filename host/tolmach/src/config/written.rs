//! The form in which a [`Config`] is written, in a file or through serde.

use std::{num::NonZeroU32, path::PathBuf};

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize, Serializer, de::IgnoredAny, ser::Error};
use tolmach_router::RouteConfig;

use super::{AdapterConfig, Config, ProviderConfig, Source};
use crate::uploads::UploadPolicy;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct WrittenConfig {
    providers: IndexMap<String, ProviderConfig>,
    adapters: IndexMap<String, AdapterConfig>,
    routes: IndexMap<String, RouteConfig>,
    #[serde(skip_serializing_if = "Option::is_none")]
    catalog: Option<PathBuf>,
    ca_file: Option<PathBuf>,
    trust_proxy: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    memory_mib: Option<NonZeroU32>,
    #[serde(skip_serializing_if = "UploadPolicy::is_default")]
    uploads: UploadPolicy,
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<Order>,
    // These are read by whoever needs them, through `ConfigFile::section`.
    #[serde(skip_serializing)]
    server: IgnoredAny,
    #[serde(skip_serializing)]
    agent: IgnoredAny,
}

/// The order of names, which breaks ties in routing. A `serde_json::Value` would lose it, since it sorts its keys.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Order {
    providers: IndexSet<String>,
    routes: IndexSet<String>,
}

impl From<WrittenConfig> for Config {
    fn from(written: WrittenConfig) -> Self {
        let WrittenConfig {
            mut providers,
            adapters,
            mut routes,
            catalog,
            ca_file,
            trust_proxy,
            memory_mib,
            uploads,
            order,
            server: _,
            agent: _,
        } = written;
        let order = order.unwrap_or_default();
        providers.sort_by_key(|name, _| order.providers.get_index_of(name).unwrap_or(usize::MAX));
        routes.sort_by_key(|name, _| order.routes.get_index_of(name).unwrap_or(usize::MAX));
        Self {
            providers,
            adapters,
            routes,
            catalog,
            ca_file,
            trust_proxy,
            memory_mib,
            uploads,
            source: Source::default(),
        }
    }
}

impl Serialize for Config {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // What a draft has left out may be a pin or a limit.
        if !self.source.problems.is_empty() {
            return Err(S::Error::custom(self.source.error(self.source.problems.clone())));
        }
        #[cfg(not(feature = "local"))]
        let config = self.clone();
        #[cfg(feature = "local")]
        let config = self.with_local_paths();
        let Self { providers, adapters, routes, catalog, ca_file, trust_proxy, memory_mib, uploads, source: _ } =
            config;
        let is_sorted = providers.keys().is_sorted() && routes.keys().is_sorted();
        let order = (!is_sorted).then(|| Order {
            providers: providers.keys().cloned().collect(),
            routes: routes.keys().cloned().collect(),
        });
        let written = WrittenConfig {
            providers,
            adapters,
            routes,
            catalog,
            ca_file,
            trust_proxy,
            memory_mib,
            uploads,
            order,
            ..WrittenConfig::default()
        };
        written.serialize(serializer)
    }
}
