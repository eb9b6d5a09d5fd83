//! Finds and reads the configuration file.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::Arc,
};

use etcetera::BaseStrategy;
use serde::de::DeserializeOwned;

use super::{Config, ConfigError, Environment, Problem, Source};
use crate::document::{self, Node, Unset};

/// Room for thousands of providers.
const MAX_FILE_BYTES: usize = 1 << 20;

/// A configuration file that is well-formed YAML, or the lack of one. Its variables are not yet filled in.
#[derive(Clone, Debug)]
pub struct ConfigFile {
    source: Source,
    exists: bool,
}

impl ConfigFile {
    /// Reads `path`, else the file that `TOLMACH_CONFIG` names, else [the usual one](Self::usual_path) if it is there.
    ///
    /// A file in the current folder is never read unasked: a cloned repository's could send the user's keys anywhere.
    pub fn find(path: Option<&Path>) -> Result<Self, ConfigError> {
        // A link that leads nowhere is an error, not a reason to use other providers.
        let usual = || Self::usual_path().filter(|path| path.symlink_metadata().is_ok());
        Self::named_path(path).or_else(usual).map_or_else(|| Ok(Self::absent()), Self::read)
    }

    /// `path`, else the one that `TOLMACH_CONFIG` names.
    pub fn named_path(path: Option<&Path>) -> Option<PathBuf> {
        let from_variable = || std::env::var_os("TOLMACH_CONFIG").filter(|path| !path.is_empty()).map(PathBuf::from);
        path.map(PathBuf::from).or_else(from_variable)
    }

    /// `tolmach/tolmach.yaml` in the user's configuration folder.
    pub fn usual_path() -> Option<PathBuf> {
        Some(etcetera::choose_base_strategy().ok()?.config_dir().join("tolmach").join("tolmach.yaml"))
    }

    /// No file. Its providers are the bundled types whose vendors' usual key variables are set.
    pub fn absent() -> Self {
        Self { source: Source { environment: Environment::default(), ..Source::default() }, exists: false }
    }

    /// Reads a file of at most 1 MiB. The paths in it are relative to its folder.
    pub fn read(path: impl Into<PathBuf>) -> Result<Self, ConfigError> {
        let path = path.into();
        let parsed = read_text(&path).map_err(ConfigError::from).and_then(|text| Self::parse(&text));
        Ok(parsed.map_err(|error| ConfigError { path: Some(path.clone()), ..error })?.at(path))
    }

    /// Reads YAML or JSON text of at most 1 MiB. The paths in it are relative to the current folder.
    pub fn parse(text: &str) -> Result<Self, ConfigError> {
        if text.len() > MAX_FILE_BYTES {
            return Err(too_large().into());
        }
        let root = Node::parse(text)?;
        Ok(Self { source: Source { root: Arc::new(root), ..Self::absent().source }, exists: true })
    }

    /// The same text as it would be read from this path, to check it before it is saved there.
    #[must_use]
    pub fn at(mut self, path: impl Into<PathBuf>) -> Self {
        self.source.path = Some(path.into());
        self
    }

    /// The same file, to be read with these variables in place of the process's.
    #[must_use]
    pub fn environment(mut self, environment: Environment) -> Self {
        self.source.environment = environment;
        self
    }

    /// Where it was read from.
    pub fn path(&self) -> Option<&Path> {
        self.source.path.as_deref()
    }

    /// A path as the file means it: relative to its own folder, or to the home folder if it starts with `~`.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        self.source.resolve(path)
    }

    /// The configuration, or everything that is wrong with what the file says.
    pub fn config(&self) -> Result<Config, ConfigError> {
        let config = self.draft();
        if config.source.problems.is_empty() { Ok(config) } else { Err(self.source.error(config.source.problems)) }
    }

    /// The configuration as far as it is right. Building a host from it fails if anything was left out, and lists that
    /// together with what only the host can find, such as unknown types and the adapters' own complaints.
    pub fn draft(&self) -> Config {
        let mut source = self.source.clone();
        let own = Node::clone(&source.root).without(Config::SECTIONS);
        let read = document::read(&own, "", &source.environment, Unset::Report, &mut source.problems);
        let mut config = Config { source, ..read.unwrap_or_default() };

        let resolve = |path: &mut PathBuf| *path = self.resolve(path);
        config.ca_file.iter_mut().chain(&mut config.catalog).for_each(resolve);
        for adapter in config.adapters.values_mut().filter(|adapter| adapter.oci.is_some() && adapter.path.is_none()) {
            adapter.path = adapter.sha256.map(|digest| super::AdapterConfig::stored_path(digest).into());
        }
        config.adapters.values_mut().filter_map(|adapter| adapter.path.as_mut()).for_each(resolve);
        config.adapters.values_mut().flat_map(|adapter| adapter.grant.files.values_mut()).for_each(resolve);
        for provider in config.providers.values_mut() {
            provider.api_key_file.iter_mut().chain(provider.files.values_mut()).for_each(resolve);
            if let Some(file) = provider.tokenizer_file().map(|file| self.resolve(file)) {
                provider.tokenizer = Some(file.to_string_lossy().into_owned());
            }
        }
        config.complete_providers();
        if !self.exists {
            config.imply_keyed_providers();
        }
        config
    }

    /// Reads `server` or `agent` as a type of your own, with variables filled in. An absent section is an empty one.
    ///
    /// Give the type `#[serde(deny_unknown_fields)]`, and a misspelt key is a problem with a hint.
    pub fn section<T: DeserializeOwned>(&self, name: &str) -> Result<T, ConfigError> {
        self.read_node(self.source.root.get(name).unwrap_or(&Node::default()), name)
    }

    /// Reads one setting of such a section, if it is there. The variables in the others need not be set.
    pub fn setting<T: DeserializeOwned>(&self, section: &str, name: &str) -> Result<Option<T>, ConfigError> {
        let Some(node) = self.source.root.get(section).and_then(|section| section.get(name)) else { return Ok(None) };
        self.read_node(node, &format!("{section}.{name}"))
    }

    fn read_node<T: DeserializeOwned>(&self, node: &Node, path: &str) -> Result<T, ConfigError> {
        let mut problems = Vec::new();
        let value = document::read(node, path, &self.source.environment, Unset::Report, &mut problems);
        value.filter(|_| problems.is_empty()).ok_or_else(|| self.error(problems))
    }

    /// Problems of your own finding as an error, each with the line of its setting.
    pub fn error(&self, problems: impl IntoIterator<Item = Problem>) -> ConfigError {
        self.source.error(problems)
    }
}

fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let (text, _, damaged) = encoding_rs::UTF_8.decode(&bytes);
    if damaged || text.contains('\0') {
        let line = 1 + text.split(['\u{fffd}', '\0']).next().unwrap_or_default().matches('\n').count();
        return Err(io::Error::other(format!("line {line} is not UTF-8 text; save the file as UTF-8")));
    }
    Ok(text.into_owned())
}

fn too_large() -> io::Error {
    io::Error::other(format!("the configuration is larger than {} MiB", MAX_FILE_BYTES >> 20))
}
