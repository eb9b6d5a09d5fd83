//! Code that `tolmach edge build` can take out of a component that has been linked already.
//!
//! It finds two kinds of constant in the component's functions. One marks each function through which a feature is
//! entered: those become traps, and what only they reached is dropped. The other lists the features that are left, so
//! that no trap is ever reached. On a host nothing is left out, and all this compiles to nothing.

use std::hint::black_box;

use crate::{Error, ErrorCode, JobKind, Result};

/// What an edge build can do without. Its code is entered through [`optional!`](crate::optional).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Feature {
    /// OpenAI's Chat Completions, and its endpoints for other jobs than text.
    OpenAi,
    /// OpenAI's Responses.
    Responses,
    /// Anthropic's dialect.
    Anthropic,
    /// Google's dialect.
    Gemini,
    /// OpenAI's older Completions.
    Completions,
    /// The job of this name.
    Text,
    /// The job of this name.
    Speech,
    /// The job of this name.
    Transcription,
    /// The job of this name.
    Image,
    /// The job of this name.
    Embedding,
    /// The job of this name.
    Rerank,
    /// The router.
    Routes,
    /// The router's redaction.
    Redaction,
}

impl Feature {
    /// The families of endpoints.
    pub const DIALECTS: [Self; 5] = [Self::OpenAi, Self::Responses, Self::Anthropic, Self::Gemini, Self::Completions];
    /// The jobs. Counting tokens goes with text, and every build lists models.
    pub const JOBS: [Self; 6] =
        [Self::Text, Self::Speech, Self::Transcription, Self::Image, Self::Embedding, Self::Rerank];

    /// Marks a function that enters a feature, whose [`bit`](Self::bit) is added to it.
    pub const ENTRY_MARK: u64 = 0x746f_6c6d_0000_0000;
    /// Lists the features that were left out, whose bits are added to it.
    pub const ABSENT_MARK: u64 = 0x746f_6c6e_0000_0000;

    /// The one that a job needs, if any.
    pub fn of(job: JobKind) -> Option<Self> {
        match job {
            JobKind::Text | JobKind::Tokens => Some(Self::Text),
            JobKind::Speech => Some(Self::Speech),
            JobKind::Transcription => Some(Self::Transcription),
            JobKind::Image => Some(Self::Image),
            JobKind::Embedding => Some(Self::Embedding),
            JobKind::Rerank => Some(Self::Rerank),
            JobKind::Models => None,
        }
    }

    /// Its name on the command line.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::OpenAi => "openai",
            Self::Responses => "responses",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
            Self::Completions => "completions",
            Self::Text => "text",
            Self::Speech => "speech",
            Self::Transcription => "transcription",
            Self::Image => "image",
            Self::Embedding => "embedding",
            Self::Rerank => "rerank",
            Self::Routes => "routes",
            Self::Redaction => "redaction",
        }
    }

    /// Its place in a mark.
    pub const fn bit(self) -> u64 {
        1 << self as u8
    }

    /// Fails as `unsupported` if it was left out.
    #[inline]
    pub fn require(self) -> Result<()> {
        if cfg!(target_arch = "wasm32") && absent() & self.bit() != 0 { Err(self.left_out()) } else { Ok(()) }
    }

    /// The same for the one that a job needs.
    #[inline]
    pub fn require_job(job: JobKind) -> Result<()> {
        Self::of(job).map_or(Ok(()), Self::require)
    }

    /// The function that [`optional!`](crate::optional) enters a feature by.
    #[doc(hidden)]
    #[cfg_attr(target_arch = "wasm32", inline(never))]
    #[cfg_attr(not(target_arch = "wasm32"), inline(always))]
    pub fn enter<const BIT: u64, T>(code: impl FnOnce() -> T) -> T {
        if cfg!(target_arch = "wasm32") {
            black_box(const { Self::ENTRY_MARK + BIT });
        }
        code()
    }

    #[cold]
    fn left_out(self) -> Error {
        let name = self.as_str();
        let message = if Self::DIALECTS.contains(&self) {
            format!("this build lacks the dialect `{name}`: add it to `--dialects` of `tolmach edge build`")
        } else if Self::JOBS.contains(&self) {
            format!("this build lacks the job `{name}`: add it to `--jobs` of `tolmach edge build`")
        } else {
            format!("this build was made without {name}")
        };
        Error::new(ErrorCode::Unsupported, message)
    }
}

#[inline(never)]
fn absent() -> u64 {
    black_box(Feature::ABSENT_MARK)
}

/// Evaluates an expression that belongs to a [`Feature`], or gives an error if the build lacks that.
///
/// ```
/// assert_eq!(tolmach_core::optional!(Gemini, 1 + 1), Ok(2));
/// ```
#[macro_export]
macro_rules! optional {
    ($feature:ident, $code:expr) => {
        $crate::Feature::$feature
            .require()
            .map(|()| $crate::Feature::enter::<{ $crate::Feature::$feature.bit() }, _>(|| $code))
    };
}
