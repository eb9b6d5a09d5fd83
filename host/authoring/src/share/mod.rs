//! Publishes, fetches and installs tolmach adapters.
//!
//! An [`AdapterSource`] gives a component's bytes, and an [`OciRegistry`] also takes them. An [`Installation`] works out what adding
//! the adapter changes in a configuration, for the operator to agree to.

mod artifact;
mod document;
mod install;
mod registry;
mod source;

use std::error::Error;

pub use install::{Change, Installation, Plan};
pub use registry::OciRegistry;
pub use source::{AdapterSource, Fetched};
use tolmach::sandbox::MAX_COMPONENT_BYTES;

/// Why an adapter can't be published, fetched or installed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum ShareError {
    #[error("{0}")]
    InvalidSource(String),
    #[error(transparent)]
    Transfer(Box<dyn Error + Send + Sync>),
    #[error("the registry refused access; try `docker login {registry}`")]
    Unauthorized { registry: String },
    #[error("it is larger than {} MiB", MAX_COMPONENT_BYTES >> 20)]
    TooLarge,
    #[error("it is not a WebAssembly artifact: it must have one layer, of the type application/wasm")]
    NotWasm,
    #[error("Docker's credentials for {registry} can't be used")]
    Credentials { registry: String, source: Box<dyn Error + Send + Sync> },
    #[error("{0}")]
    Refused(String),
    #[error("`{setting}` can't be changed without changing something else; set it to {value} yourself")]
    Edit { setting: String, value: String },
}

impl ShareError {
    pub(crate) fn transfer(error: impl Error + Send + Sync + 'static) -> Self {
        Self::Transfer(Box::new(error))
    }
}
