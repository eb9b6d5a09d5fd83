//! The jobs that a provider does. Each streamed one has a row in the table below, and a file for its request.

mod embedding;
mod image;
mod rerank;
mod speech;
mod text;
mod transcription;

use std::fmt;

pub use embedding::EmbeddingRequest;
pub use image::ImageRequest;
pub use rerank::RerankRequest;
use serde::{Deserialize, Serialize};
pub use speech::SpeechRequest;
pub use transcription::TranscriptionRequest;

use crate::{Error, ErrorCode, Extra, Media, Request};

const NOT_FINITE: &str = "a setting is not a finite number";

/// What the host needs of any request, beside its `model` and its `extra`.
trait JobRequest: Default {
    /// Take the request apart with no `..`, so that a new field can't escape redaction unseen.
    fn contents_mut(&mut self) -> Vec<Content<'_>>;

    /// About how much text the model reads.
    fn text_bytes(&self) -> usize;

    /// Says why no provider could do it.
    fn check(&self) -> Result<(), String> {
        Ok(())
    }
}

/// Something that a request holds. The host measures it, and redacts what may be private.
#[derive(Debug)]
#[non_exhaustive]
pub enum Content<'a> {
    /// The whole request of a text job.
    Conversation(&'a mut Request),
    /// The caller's own words.
    Text(&'a mut String),
    /// A list of such texts, which the answer refers to by their places.
    Texts(&'a mut [String]),
    /// A file.
    Media(&'a mut Media),
    /// A word of the vendor's, such as a voice or a format.
    Setting(&'a str),
}

impl<'a> Content<'a> {
    fn settings<const N: usize>(settings: [&'a Option<String>; N]) -> impl Iterator<Item = Self> {
        settings.into_iter().flatten().map(|setting| Self::Setting(setting))
    }
}

macro_rules! jobs {
    ($($(#[$doc:meta])* $kind:ident($request:ty) = $name:literal,)*) => {
        /// A kind of work. Grants are given for each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum JobKind {
            $($(#[$doc])* $kind,)*
            /// Listing models.
            Models,
            /// Counting tokens.
            Tokens,
        }

        impl JobKind {
            /// Every kind.
            pub const ALL: [Self; [$($name),*].len() + 2] = [$(Self::$kind,)* Self::Models, Self::Tokens];

            /// Its name in the configuration and in the contract.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                    Self::Models => "models",
                    Self::Tokens => "tokens",
                }
            }
        }

        /// A request whose answer is a stream of events.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        #[allow(clippy::large_enum_variant, reason = "text is both the largest and the usual job")]
        pub enum Job {
            $($(#[$doc])* $kind($request),)*
        }

        impl Job {
            /// A job with nothing in it. A kind that is not streamed gives a text.
            pub fn empty(kind: JobKind) -> Self {
                match kind {
                    $(JobKind::$kind => Self::$kind(<$request>::default()),)*
                    JobKind::Models | JobKind::Tokens => Self::Text(Request::default()),
                }
            }

            /// Its kind.
            pub fn kind(&self) -> JobKind {
                match self { $(Self::$kind(_) => JobKind::$kind,)* }
            }

            /// The model that it names.
            pub fn model(&self) -> Option<&str> {
                match self { $(Self::$kind(request) => request.model.as_deref(),)* }
            }

            /// The model, to change it.
            pub fn model_mut(&mut self) -> &mut Option<String> {
                match self { $(Self::$kind(request) => &mut request.model,)* }
            }

            /// The vendors' own settings, to change them.
            pub fn extra_mut(&mut self) -> &mut Extra {
                match self { $(Self::$kind(request) => &mut request.extra,)* }
            }

            /// All else that it holds, but for numbers and switches.
            pub fn contents_mut(&mut self) -> Vec<Content<'_>> {
                match self { $(Self::$kind(request) => request.contents_mut(),)* }
            }

            /// A guess at the input tokens that needs no tokenizer: one for every four bytes of text.
            pub fn rough_tokens(&self) -> u64 {
                let bytes = match self { $(Self::$kind(request) => request.text_bytes(),)* };
                (bytes as u64).div_ceil(4)
            }

            /// Fails as `invalid-request` if no provider could do it.
            pub fn check(&self) -> crate::Result<()> {
                let checked = match self { $(Self::$kind(request) => JobRequest::check(request),)* };
                checked.map_err(|why| Error::new(ErrorCode::InvalidRequest, why))
            }
        }
    };
}

jobs! {
    /// Chat and text completion.
    Text(Request) = "text",
    /// Text to speech.
    Speech(SpeechRequest) = "speech",
    /// Speech to text.
    Transcription(TranscriptionRequest) = "transcription",
    /// Pictures from a prompt.
    Image(ImageRequest) = "image",
    /// Vectors for texts.
    Embedding(EmbeddingRequest) = "embedding",
    /// Documents, ordered by how well each answers a query.
    Rerank(RerankRequest) = "rerank",
}

impl fmt::Display for JobKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

fn finite<const N: usize>(numbers: [Option<f64>; N]) -> Result<(), String> {
    require(numbers.into_iter().flatten().all(f64::is_finite), NOT_FINITE)
}
