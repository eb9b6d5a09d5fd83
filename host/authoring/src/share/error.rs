//! Why an adapter can't be published, fetched or installed.

use std::{error::Error, iter::successors};

use tolmach::sandbox::MAX_COMPONENT;

/// Why an adapter can't be published, fetched or installed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum ShareError {
    #[error("{0}")]
    AdapterSource(String),
    #[error("{0}")]
    Transfer(String),
    #[error("it is larger than {} MiB", MAX_COMPONENT >> 20)]
    TooLarge,
    #[error("it is not a WebAssembly artifact: it must have one layer, of the type application/wasm")]
    NotWasm,
    #[error("Docker's credentials for {registry} can't be used: {why}")]
    Credentials { registry: String, why: String },
    #[error("{0}")]
    Refused(String),
    #[error("`{setting}` can't be changed without changing something else; set it to {value} yourself")]
    Edit { setting: String, value: String },
}

impl ShareError {
    /// The outermost error says what failed, and the innermost why.
    pub(crate) fn transfer(error: impl Error) -> Self {
        let cause = successors(error.source(), |cause| (*cause).source()).last();
        Self::Transfer(cause.map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}")))
    }
}
