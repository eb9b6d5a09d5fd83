//! Packs providers and routes for an edge runtime, without recompiling their adapters.
//!
//! ```text
//! driver (JavaScript, or the link) ◀─▶ gateway
//!   └─▶ runner ─▶ adapter ─▶ guard ─▶ fetch, or the link ─▶ vendor
//! ```
//!
//! The gateway is the host's server and router. A guard holds one provider's key and applies its grant. The components
//! around the adapters are built from `edge/`.

mod built_in;
mod compose;
mod dropper;
mod javascript;
mod linker;
mod plan;
mod prune;
mod state;

use std::{error::Error, io, path::Path};

pub use plan::{Bundle, Selection, Slot};
pub use tolmach_core::Feature;
pub use tolmach_policy::variables;
use tolmach_sandbox::Files;

/// Why an adapter can't be packed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PackError {
    /// The adapter or its settings need something that the edge doesn't have.
    #[error("{0}")]
    Unsupported(String),
    /// The configuration is wrong.
    #[error(transparent)]
    Config(#[from] tolmach::ConfigError),
    /// The adapter doesn't fit the components around it.
    #[error("the adapter can't be composed")]
    Compose(#[source] Box<dyn Error + Send + Sync>),
    /// The module could not be written.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<anyhow::Error> for PackError {
    fn from(error: anyhow::Error) -> Self {
        error.downcast().unwrap_or_else(|error: anyhow::Error| Self::Compose(error.into()))
    }
}

/// Gives a `wasi:http` proxy component that serves what `tolmach serve` would. Keys are left out.
pub fn proxy(bundle: &Bundle) -> Result<Vec<u8>, PackError> {
    Ok(compose::proxy(bundle)?)
}

/// Writes an ES module into a folder, with the files that its adapters are granted. Keys are left out.
pub fn javascript(bundle: &Bundle, folder: &Path) -> Result<(), PackError> {
    if !bundle.slots.iter().flat_map(|slot| slot.files.keys()).all(|name| Files::is_name(name)) {
        return Err(PackError::Unsupported(Files::NAME_RULE.into()));
    }
    javascript::write(bundle, folder)
}

fn unversioned(name: &str) -> &str {
    name.split_once('@').map_or(name, |(name, _)| name)
}
