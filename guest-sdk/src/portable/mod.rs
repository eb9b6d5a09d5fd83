//! The values that the contract carries as `extra` or `custom`, under the name `tolmach/NAME`.
//!
//! `tolmach-core` compiles this folder too, so the host and an adapter can't disagree about a name or a form.

mod ranking;
mod results;
mod sampling;

pub use ranking::{Ranked, RankingShape};
pub use results::{Logprob, Span, TopLogprob, Word};
pub use sampling::{LogitBias, Sampling};

/// The names under which the values cross. Each of [`Sampling`](crate::Sampling)'s is `tolmach/` and its capability.
pub mod keys {
    /// On a request for text: a string.
    pub const SUFFIX: &str = "tolmach/suffix";
    /// On a request for a transcript: `true`.
    pub const WORD_TIMESTAMPS: &str = "tolmach/word-timestamps";
    /// On the last input of a request for pictures, if that is the mask: `true`.
    pub const IMAGE_MASK: &str = "tolmach/image-mask";
    /// The kind of a custom event: a list of [`Logprob`](crate::Logprob).
    pub const LOGPROBS: &str = "tolmach/logprobs";
    /// The kind of a custom event: a list of [`Ranked`](crate::Ranked).
    pub const RANKING: &str = "tolmach/ranking";
    /// On usage: a whole number.
    pub const SEARCH_UNITS: &str = "tolmach/search-units";
    /// On usage: the tokens of its cache writes that are kept for an hour.
    pub const CACHE_WRITE_1H_TOKENS: &str = "tolmach/cache-write-1h-tokens";
    /// On usage: the tokens of its uncached input that were audio.
    pub const AUDIO_INPUT_TOKENS: &str = "tolmach/audio-input-tokens";
    /// On a citation: a [`Span`](crate::Span).
    pub const SPAN: &str = "tolmach/span";
    /// On a transcript: a list of [`Word`](crate::Word).
    pub const WORDS: &str = "tolmach/words";
}
