//! Why a header can't be read.

use std::{error::Error, fmt, io};

/// Why a header can't be read.
#[derive(Debug)]
#[non_exhaustive]
pub enum GgufError {
    /// The file is of another format.
    NotGguf,
    /// It has this version, which is neither 2 nor 3.
    Version(u32),
    /// It ends early.
    CutShort,
    /// It breaks the format or a limit, in this way.
    Damaged(String),
    /// Reading failed. This variant is transparent: it has the inner error's message and source.
    Io(io::Error),
}

impl From<io::Error> for GgufError {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof { Self::CutShort } else { Self::Io(error) }
    }
}

impl fmt::Display for GgufError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotGguf => formatter.write_str("it is not a GGUF file"),
            Self::Version(version) => write!(formatter, "it has GGUF version {version}; 2 and 3 can be read"),
            Self::CutShort => formatter.write_str("it is cut short"),
            Self::Damaged(cause) => write!(formatter, "its GGUF header is damaged: {cause}"),
            Self::Io(error) => error.fmt(formatter),
        }
    }
}

impl Error for GgufError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        if let Self::Io(error) = self { error.source() } else { None }
    }
}
