//! Text to speech.

use serde::{Deserialize, Serialize};

use super::{Content, JobRequest, finite};
use crate::Extra;

/// A request for speech. The answer is one media block.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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

impl JobRequest for SpeechRequest {
    fn contents_mut(&mut self) -> Vec<Content<'_>> {
        let Self { text, instructions, voice, format, language, speed: _, model: _, extra: _ } = self;
        let texts = [text].into_iter().chain(instructions).map(Content::Text);
        texts.chain(Content::settings([voice, format, language])).collect()
    }

    fn text_bytes(&self) -> usize {
        self.text.len()
    }

    fn check(&self) -> Result<(), String> {
        finite([self.speed])
    }
}
