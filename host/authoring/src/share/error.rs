//! Why an adapter can't be published, fetched or installed.

use std::error::Error;

use tolmach::sandbox::MAX_COMPONENT;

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
    #[error("it is larger than {} MiB", MAX_COMPONENT >> 20)]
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
