//! Why a model can't be had.

use std::{fmt::Display, path::Path};

/// Why a model can't be had.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    /// The network or the disk failed, so another try may work.
    #[error("{0}")]
    Unavailable(String),
    /// It does not exist, or can't be run.
    #[error("{0}")]
    Unusable(String),
}

pub type Result<T> = std::result::Result<T, ModelError>;

/// Adds the file's path to a failure.
pub trait At<T> {
    fn reading(self, path: &Path) -> Result<T>;
    fn writing(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> At<T> for std::result::Result<T, E> {
    fn reading(self, path: &Path) -> Result<T> {
        self.map_err(|error| unusable(format_args!("can't read {}: {error}", path.display())))
    }

    fn writing(self, path: &Path) -> Result<T> {
        self.map_err(|error| ModelError::Unavailable(format!("can't write {}: {error}", path.display())))
    }
}

pub fn unusable(why: impl Display) -> ModelError {
    ModelError::Unusable(why.to_string())
}

/// Runs work that blocks on a thread that may.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| ModelError::Unavailable(error.to_string()))?
}
