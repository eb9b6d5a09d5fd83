//! Speech to text.

use serde::{Deserialize, Serialize};

use super::{Content, JobRequest};
use crate::{Extra, Media};

/// A request for the words in a recording. The answer is one text block and a [`Transcript`](crate::Transcript).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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
        Self {
            model: None,
            audio,
            language: None,
            prompt: None,
            timestamps: false,
            word_timestamps: false,
            extra: Extra::new(),
        }
    }
}

impl Default for TranscriptionRequest {
    fn default() -> Self {
        Self::new(Media::bytes("", Vec::new()))
    }
}

impl JobRequest for TranscriptionRequest {
    fn contents_mut(&mut self) -> Vec<Content<'_>> {
        let Self { audio, prompt, language, timestamps: _, word_timestamps: _, model: _, extra: _ } = self;
        let texts = prompt.iter_mut().map(Content::Text);
        texts.chain([Content::Media(audio)]).chain(Content::settings([language])).collect()
    }

    fn text_bytes(&self) -> usize {
        0
    }
}
