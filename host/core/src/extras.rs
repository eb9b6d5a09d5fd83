//! What vendors say beside the fields of events.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Answer, Custom, Extra};

/// The kind of event that an [`Event::Extra`](crate::Event::Extra) belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the event of the same name")]
pub enum ExtraOf {
    Accepted,
    Progress,
    Transcript,
    Embedding,
    Usage,
}

/// What else the vendor said with each kind of event. A later value replaces an earlier one of the same key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Extras {
    /// With the start of the answer.
    #[serde(skip_serializing_if = "Extra::is_empty")]
    pub started: Extra,
    /// When it queued the job.
    #[serde(skip_serializing_if = "Extra::is_empty")]
    pub accepted: Extra,
    /// With its progress.
    #[serde(skip_serializing_if = "Extra::is_empty")]
    pub progress: Extra,
    /// With the transcript.
    #[serde(skip_serializing_if = "Extra::is_empty")]
    pub transcript: Extra,
    /// With each vector, by the number of its input.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub embeddings: BTreeMap<usize, Extra>,
    /// With the usage.
    #[serde(skip_serializing_if = "Extra::is_empty")]
    pub usage: Extra,
}

impl Extras {
    /// Whether the vendor said nothing else.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Adds the values of an event that came after this many vectors.
    pub fn add(&mut self, of: ExtraOf, extra: Extra, vectors: usize) {
        let known = match of {
            ExtraOf::Accepted => &mut self.accepted,
            ExtraOf::Progress => &mut self.progress,
            ExtraOf::Transcript => &mut self.transcript,
            ExtraOf::Embedding => self.embeddings.entry(vectors.saturating_sub(1)).or_default(),
            ExtraOf::Usage => &mut self.usage,
        };
        known.extend(extra);
    }
}

/// An answer's `extra` and `custom`, as fields for a JSON object. Each is left out if it is empty.
#[derive(Debug, Serialize)]
pub struct VendorsOwn<'a> {
    /// [`Answer::extra`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extra: Option<&'a Extras>,
    /// [`Answer::custom`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom: Option<&'a [Custom]>,
}

impl Answer {
    /// What the vendor said beyond the data model.
    pub fn vendors_own(&self) -> VendorsOwn<'_> {
        VendorsOwn {
            extra: Some(&self.extra).filter(|extra| !extra.is_empty()),
            custom: Some(&self.custom[..]).filter(|custom| !custom.is_empty()),
        }
    }
}
