//! Publishes, signs, fetches, installs and removes tolmach adapters.
//!
//! An [`AdapterSource`] gives a component's bytes, and an [`OciRegistry`] also takes them. An [`Installation`] works out what adding
//! the adapter changes in a configuration, for the operator to agree to, and a [`Removal`] does the reverse.

mod artifact;
mod document;
mod draft;
mod install;
mod registry;
mod remove;
mod signing;
mod source;

use std::error::Error;

pub use draft::Change;
pub use install::{Installation, Plan};
pub use registry::OciRegistry;
pub use remove::Removal;
pub use signing::{KeyError, PublicKey, SignatureError, SigningKey};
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
    #[error("`{setting}` can't be changed without changing something else; edit it yourself")]
    Delete { setting: String },
    #[error(transparent)]
    Signature(#[from] SignatureError),
}

impl ShareError {
    pub(crate) fn transfer(error: impl Error + Send + Sync + 'static) -> Self {
        Self::Transfer(Box::new(error))
    }
}
