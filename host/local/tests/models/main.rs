//! Converting folders, and downloading from a mock hub on loopback.

mod converting;
mod downloading;
mod gguf;

use std::{collections::BTreeMap, fs, path::PathBuf};

use tempfile::TempDir;
use tolmach_local::{HubNetwork, HubOptions, ModelError, ModelSource, Store};
use tolmach_policy::Proxies;

type Files = BTreeMap<String, Vec<u8>>;

/// One user's folders, and the hub that they use.
struct Home {
    folder: TempDir,
    hub: HubOptions,
}

impl Home {
    /// With no endpoint it is offline.
    fn new(endpoint: Option<String>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut hub = HubOptions::from_variables(|name| match name {
            "HF_HOME" => Some(folder.path().join("hf").display().to_string()),
            "HF_ENDPOINT" => endpoint.clone(),
            _ => None,
        });
        hub.offline = endpoint.is_none();
        Self { folder, hub }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A new one each time, as another process would have.
    fn store(&self) -> Store {
        let network = HubNetwork { proxies: Proxies::None, ..HubNetwork::default() };
        Store::new(Some(self.path("converted")), self.hub.clone(), network)
    }

    async fn get(&self, name: &str) -> Result<PathBuf, ModelError> {
        self.store().get(&name.into(), |_| {}).await
    }

    fn put(&self, files: &Files) -> ModelSource {
        fs::create_dir_all(self.path("mine")).unwrap();
        files.iter().for_each(|(name, bytes)| fs::write(self.path("mine").join(name), bytes).unwrap());
        ModelSource::Path(self.path("mine"))
    }

    async fn convert(&self, files: &Files) -> Result<PathBuf, ModelError> {
        self.store().get(&self.put(files), |_| {}).await
    }
}

/// The same files, with a change to one that is JSON.
fn changed(mut files: Files, name: &str, change: impl FnOnce(&mut serde_json::Value)) -> Files {
    let mut json = serde_json::from_slice(&files[name]).unwrap();
    change(&mut json);
    files.insert(name.into(), json.to_string().into());
    files
}
