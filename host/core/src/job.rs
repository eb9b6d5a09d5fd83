//! The jobs that a provider does, and the requests of those other than text.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Extra, Media, Request};

/// A kind of work. Grants are given for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum JobKind {
    /// Chat and text completion.
    Text,
    /// Text to speech.
    Speech,
    /// Speech to text.
    Transcription,
    /// Pictures from a prompt.
    Image,
    /// Vectors for texts.
    Embedding,
    /// Listing models.
    Models,
    /// Counting tokens.
    Tokens,
}

impl JobKind {
    /// Every kind.
    pub const ALL: [Self; 7] =
        [Self::Text, Self::Speech, Self::Transcription, Self::Image, Self::Embedding, Self::Models, Self::Tokens];

    /// Its name in the configuration and in the contract.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Speech => "speech",
            Self::Transcription => "transcription",
            Self::Image => "image",
            Self::Embedding => "embedding",
            Self::Models => "models",
            Self::Tokens => "tokens",
        }
    }
}

impl fmt::Display for JobKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

/// A request whose answer is a stream of events.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Job {
    /// Chat or text completion.
    Text(Request),
    /// Text to speech.
    Speech(SpeechRequest),
    /// Speech to text.
    Transcription(TranscriptionRequest),
    /// Pictures from a prompt.
    Image(ImageRequest),
    /// Vectors for texts.
    Embedding(EmbeddingRequest),
}

/// Evaluates one expression for whichever request a job holds.
macro_rules! each_request {
    ($job:expr, $request:ident => $value:expr) => {
        match $job {
            Job::Text($request) => $value,
            Job::Speech($request) => $value,
            Job::Transcription($request) => $value,
            Job::Image($request) => $value,
            Job::Embedding($request) => $value,
        }
    };
}

impl Job {
    /// Its kind.
    pub fn kind(&self) -> JobKind {
        match self {
            Self::Text(_) => JobKind::Text,
            Self::Speech(_) => JobKind::Speech,
            Self::Transcription(_) => JobKind::Transcription,
            Self::Image(_) => JobKind::Image,
            Self::Embedding(_) => JobKind::Embedding,
        }
    }

    /// A guess at the input tokens that needs no tokenizer: one for every four bytes of text.
    pub fn rough_tokens(&self) -> u64 {
        let bytes = match self {
            Self::Text(request) => return request.rough_tokens(),
            Self::Embedding(request) => request.inputs.iter().map(String::len).sum(),
            Self::Speech(request) => request.text.len(),
            Self::Image(request) => request.prompt.len(),
            Self::Transcription(_) => 0,
        };
        (bytes as u64).div_ceil(4)
    }

    /// The model that it names.
    pub fn model(&self) -> Option<&str> {
        each_request!(self, request => request.model.as_deref())
    }

    /// The model, to change it.
    pub fn model_mut(&mut self) -> &mut Option<String> {
        each_request!(self, request => &mut request.model)
    }

    /// The vendors' own settings, to change them.
    pub fn extra_mut(&mut self) -> &mut Extra {
        each_request!(self, request => &mut request.extra)
    }
}

/// A request for speech. The answer is one media block.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SpeechRequest {
    /// The model; the provider's default if absent.
    pub model: Option<String>,
    /// What to say.
    pub text: String,
    /// The vendor's name or id for a voice.
    pub voice: Option<String>,
    /// `mp3`, `opus`, `aac`, `flac`, `wav`, `pcm`, or a vendor's own word.
    pub format: Option<String>,
    /// 1 is the usual pace.
    pub speed: Option<f64>,
    /// An ISO 639-1 code.
    pub language: Option<String>,
    /// How to speak.
    pub instructions: Option<String>,
    /// Vendors' own settings, by provider type.
    pub extra: Extra,
}

impl SpeechRequest {
    /// Asks for this text to be spoken.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

/// A request for the words in a recording. The answer is one text block and a [`Transcript`](crate::Transcript).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TranscriptionRequest {
    /// The model; the provider's default if absent.
    pub model: Option<String>,
    /// The recording.
    pub audio: Media,
    /// An ISO 639-1 code; detected if absent.
    pub language: Option<String>,
    /// Context, such as the spelling of names.
    pub prompt: Option<String>,
    /// Whether to ask for timed segments, where the model gives them.
    #[serde(default)]
    pub timestamps: bool,
    /// Whether to ask for the times of each word.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub word_timestamps: bool,
    /// Vendors' own settings, by provider type.
    #[serde(default)]
    pub extra: Extra,
}

impl TranscriptionRequest {
    /// Asks for the words in this recording.
    pub fn new(audio: Media) -> Self {
        Self { model: None, audio, language: None, prompt: None, timestamps: false, word_timestamps: false, extra: Extra::new() }
    }
}

/// A request for pictures. Each is a media block of the answer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ImageRequest {
    /// The model; the provider's default if absent.
    pub model: Option<String>,
    /// What to draw.
    pub prompt: String,
    /// Pictures to edit or to work from.
    pub inputs: Vec<Media>,
    /// A picture of the first input's size, transparent where that is to be drawn anew.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mask: Option<Media>,
    /// How many.
    pub count: Option<u32>,
    /// Width and height in pixels.
    pub size: Option<(u32, u32)>,
    /// `low`, `medium`, `high`, or a vendor's own word.
    pub quality: Option<String>,
    /// `png`, `jpeg` or `webp`.
    pub format: Option<String>,
    /// The seed for sampling.
    pub seed: Option<i64>,
    /// Vendors' own settings, by provider type.
    pub extra: Extra,
}

impl ImageRequest {
    /// Asks for a picture of this.
    pub fn new(prompt: impl Into<String>) -> Self {
        Self { prompt: prompt.into(), ..Self::default() }
    }
}

/// A request for vectors. The answer has one for each input, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EmbeddingRequest {
    /// The model; the provider's default if absent.
    pub model: Option<String>,
    /// The texts. More than the vendor takes at once are sent in several requests.
    pub inputs: Vec<String>,
    /// The length of each vector.
    pub dimensions: Option<u32>,
    /// `query`, `document`, `similarity`, `classification` or `clustering`.
    pub purpose: Option<String>,
    /// Vendors' own settings, by provider type.
    pub extra: Extra,
}

impl EmbeddingRequest {
    /// Asks for the vectors of these texts.
    pub fn new(inputs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { inputs: inputs.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}
