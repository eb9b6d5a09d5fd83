//! How far getting a model has come.

use std::{fmt, sync::Arc};

/// How far getting a model has come.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FetchProgress {
    /// What is being done.
    pub stage: Stage,
    /// Bytes of this stage.
    pub done: u64,
    /// All its bytes, or 0 while it only waits.
    pub total: u64,
}

/// A step in getting a model.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Someone else is doing the same work.
    Waiting,
    /// A file of this name is arriving.
    Downloading(String),
    /// The weights are being quantised.
    Converting,
}

pub type Report = Arc<dyn Fn(FetchProgress) + Send + Sync>;

impl fmt::Display for Stage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting => formatter.write_str("waiting for another download of it"),
            Self::Downloading(file) => write!(formatter, "downloading {file}"),
            Self::Converting => formatter.write_str("quantising"),
        }
    }
}
