//! Vectors for texts.

use serde::{Deserialize, Serialize};

use super::{Content, JobRequest, require};
use crate::Extra;

/// A request for vectors. The answer has one for each input, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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

impl JobRequest for EmbeddingRequest {
    fn contents_mut(&mut self) -> Vec<Content<'_>> {
        let Self { inputs, purpose, dimensions: _, model: _, extra: _ } = self;
        [Content::Texts(inputs)].into_iter().chain(Content::settings([purpose])).collect()
    }

    fn text_bytes(&self) -> usize {
        self.inputs.iter().map(String::len).sum()
    }

    fn check(&self) -> Result<(), String> {
        require(!self.inputs.is_empty(), "the request has no texts to embed")
    }
}
