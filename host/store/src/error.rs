//! Why a store can't be used.

use std::fmt::Display;

/// Why a store can't be used. It names the store and the cause, and never a password.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct StoreError {
    message: String,
    /// Whether a person must mend it, so that a server should not start.
    pub(crate) is_permanent: bool,
}

impl StoreError {
    pub(crate) fn new(store: impl Display, cause: impl Display) -> Self {
        Self { message: format!("can't use the store at {store}: {cause}"), is_permanent: false }
    }

    pub(crate) fn permanent(store: impl Display, cause: impl Display) -> Self {
        Self { is_permanent: true, ..Self::new(store, cause) }
    }

    pub(crate) fn newer_format(store: impl Display, format: impl Display) -> Self {
        Self::permanent(store, format!("it has format {format}, which needs a newer tolmach"))
    }

    pub(crate) fn stopped() -> Self {
        Self { message: "the store's thread has stopped".into(), is_permanent: true }
    }
}
