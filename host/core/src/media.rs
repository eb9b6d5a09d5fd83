//! Images, sounds and documents.

use std::fmt;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{Custom, Extra};

/// An image, a sound or a document.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Media {
    /// Such as `image/png`, or `image/*` where only the family is known.
    pub media_type: String,
    /// Where its content is.
    pub source: MediaSource,
    /// A file name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Vendors' own settings.
    #[serde(default, skip_serializing_if = "Extra::is_empty")]
    pub extra: Extra,
}

/// Where the content of a [`Media`] is.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MediaSource {
    /// Here. It serialises as base64.
    #[cfg_attr(feature = "schema", schemars(description = "Here."))]
    Bytes(
        #[serde(with = "base64_text")]
        #[cfg_attr(feature = "schema", schemars(with = "crate::schema::Base64"))]
        Bytes,
    ),
    /// At a URL, which tolmach never fetches itself.
    Url(String),
    /// Somewhere that only one vendor knows, such as its file store.
    Custom(Custom),
}

impl Media {
    /// Media from a source of any kind.
    pub fn new(media_type: impl Into<String>, source: MediaSource) -> Self {
        Self { media_type: media_type.into(), source, name: None, extra: Extra::new() }
    }

    /// Media from its content.
    pub fn bytes(media_type: impl Into<String>, bytes: impl Into<Bytes>) -> Self {
        Self::new(media_type, MediaSource::Bytes(bytes.into()))
    }

    /// Media that the vendor is to fetch.
    pub fn url(media_type: impl Into<String>, url: impl Into<String>) -> Self {
        Self::new(media_type, MediaSource::Url(url.into()))
    }
}

impl fmt::Debug for MediaSource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bytes(bytes) => write!(formatter, "{} bytes", bytes.len()),
            Self::Url(url) => url.fmt(formatter),
            Self::Custom(custom) => custom.fmt(formatter),
        }
    }
}

pub(crate) mod base64_text {
    use base64::{Engine, display::Base64Display, prelude::BASE64_STANDARD};
    use bytes::Bytes;
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(bytes: &Bytes, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&Base64Display::new(bytes, &BASE64_STANDARD))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Bytes, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(deserializer)?).map(Bytes::from).map_err(D::Error::custom)
    }
}
