//! Why a model can't be had.

use std::{
    error::Error,
    fmt::Display,
    path::{Path, PathBuf},
};

type Cause = Box<dyn Error + Send + Sync>;

/// Why a model can't be had.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The network failed, so another try may work. It has no source, since that could show a signed URL.
    #[error("{0}")]
    Unavailable(String),
    /// It does not exist, or can't be run.
    #[error("{0}")]
    Unusable(String),
    /// This file is missing or damaged.
    #[error("can't read {}", .0.display())]
    Read(PathBuf, #[source] Cause),
    /// This file can't be written, so another try may work.
    #[error("can't write {}", .0.display())]
    Write(PathBuf, #[source] Cause),
}

pub type Result<T> = std::result::Result<T, ModelError>;

/// Adds the file's path to a failure.
pub trait At<T> {
    fn reading(self, path: &Path) -> Result<T>;
    fn writing(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<Cause>> At<T> for std::result::Result<T, E> {
    fn reading(self, path: &Path) -> Result<T> {
        self.map_err(|error| ModelError::Read(path.into(), error.into()))
    }

    fn writing(self, path: &Path) -> Result<T> {
        self.map_err(|error| ModelError::Write(path.into(), error.into()))
    }
}

pub fn unusable(why: impl Display) -> ModelError {
    ModelError::Unusable(why.to_string())
}

/// Runs work that blocks on a thread that may.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| ModelError::Unavailable(error.to_string()))?
}
