//! Packs a tolmach adapter for an edge runtime, without recompiling it.
//!
//! ```text
//! front (HTTP) or bridge (JavaScript) ─▶ adapter ─▶ guard ─▶ link (wasi:http) or fetch ─▶ vendor
//! ```
//!
//! The guard holds the key and applies the grant. The components around the adapter are built from `edge/`.

mod compose;
mod javascript;
mod settings;

use std::{
    collections::BTreeMap,
    error::Error,
    io,
    path::{Path, PathBuf},
};

use compose::Target;
pub use javascript::JCO;
use tolmach_sandbox::{Files, ProviderSettings};

/// Why an adapter can't be packed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PackError {
    /// The adapter or its settings need something that the edge doesn't have.
    #[error("{0}")]
    Unsupported(String),
    /// The adapter doesn't fit the components around it.
    #[error("the adapter can't be composed")]
    Compose(#[source] Box<dyn Error + Send + Sync>),
    /// jco did not run, or failed.
    #[error("`npx {JCO}` failed, so check that Node.js is installed")]
    Transpile(#[source] io::Error),
    /// The module could not be written.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Gives a `wasi:http` proxy component that serves an adapter to OpenAI's clients. The key is left out.
pub fn proxy(adapter: &[u8], settings: &ProviderSettings) -> Result<Vec<u8>, PackError> {
    compose::compose(Target::Proxy, adapter, settings)
}

/// Writes an ES module that runs an adapter into a folder. The key is left out. It runs [`JCO`] through `npx`.
///
/// `files` are copied into the folder, and the adapter can read each under its name.
pub fn javascript(
    adapter: &[u8],
    settings: &ProviderSettings,
    files: &BTreeMap<String, PathBuf>,
    folder: &Path,
) -> Result<(), PackError> {
    if !files.keys().all(|name| Files::is_name(name)) {
        return Err(PackError::Unsupported(Files::NAME_RULE.into()));
    }
    javascript::write(&compose::compose(Target::JavaScript, adapter, settings)?, files, folder)
}
