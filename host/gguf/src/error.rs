//! Why a header can't be read.

use std::io;

/// Why a header can't be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GgufError {
    /// The file is of another format.
    #[error("it is not a GGUF file")]
    NotGguf,
    /// It has this version.
    #[error("it has GGUF version {0}; 2 and 3 can be read")]
    Version(u32),
    /// It ends early.
    #[error("it is cut short")]
    CutShort,
    /// It breaks the format or a limit, in this way.
    #[error("its GGUF header is damaged: {0}")]
    Damaged(String),
    /// Reading failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}
