//! Pictures from a prompt.

use serde::{Deserialize, Serialize};

use super::{Content, JobRequest, require};
use crate::{Extra, Media};

/// A request for pictures. Each is a media block of the answer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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

impl JobRequest for ImageRequest {
    fn contents_mut(&mut self) -> Vec<Content<'_>> {
        let Self { prompt, inputs, mask, quality, format, count: _, size: _, seed: _, model: _, extra: _ } = self;
        let media = inputs.iter_mut().chain(mask).map(Content::Media);
        [Content::Text(prompt)].into_iter().chain(media).chain(Content::settings([quality, format])).collect()
    }

    fn text_bytes(&self) -> usize {
        self.prompt.len()
    }

    fn check(&self) -> Result<(), String> {
        require(self.mask.is_none() || !self.inputs.is_empty(), "a mask needs a picture to edit")
    }
}
