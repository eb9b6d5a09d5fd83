//! Headers that the operator has sent with a provider's requests.

use std::{collections::BTreeMap, fmt};

use http::{HeaderMap, HeaderName, HeaderValue};
use serde::{Deserialize, Serialize, Serializer};

use super::{denial::InvalidGrant, headers::is_operators_header};
use crate::Secret;

/// These name the application or its project. Scrubbing them would alter honest answers.
const PUBLIC: [&str; 8] = [
    "anthropic-beta",
    "http-referer",
    "openai-beta",
    "origin",
    "referer",
    "user-agent",
    "x-goog-user-project",
    "x-title",
];

/// Headers that go wherever the key goes, and are kept from the adapter as the key is.
///
/// The `Debug` form hides their values. They are serialised in the clear.
#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "BTreeMap<String, String>")]
pub struct FixedHeaders {
    headers: HeaderMap,
    hidden: Option<Secret>,
}

impl FixedHeaders {
    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.headers.is_empty()
    }

    /// Their names.
    pub fn names(&self) -> impl Iterator<Item = &HeaderName> {
        self.headers.keys()
    }

    pub(crate) fn hidden(&self) -> Option<&Secret> {
        self.hidden.as_ref()
    }

    pub(crate) fn apply(&self, headers: &mut HeaderMap) {
        for (name, value) in &self.headers {
            // A list of betas adds to those that the request needs.
            if name.as_str().ends_with("-beta") {
                headers.append(name, value.clone());
            } else {
                headers.insert(name, value.clone());
            }
        }
    }
}

impl TryFrom<BTreeMap<String, String>> for FixedHeaders {
    type Error = InvalidGrant;

    fn try_from(written: BTreeMap<String, String>) -> Result<Self, InvalidGrant> {
        let mut fixed = Self::default();
        for (name, text) in written {
            let name: HeaderName =
                name.parse().map_err(|_| InvalidGrant("a key must be the name of a header".into()))?;
            let invalid = |why: &str| InvalidGrant(format!("the header `{name}` {why}"));
            if !is_operators_header(&name) {
                return Err(invalid("is the host's to set"));
            }
            let value = HeaderValue::try_from(text.trim()).ok().filter(|value| value.to_str().is_ok());
            let mut value = value.ok_or_else(|| invalid("must be one line of ASCII"))?;
            value.set_sensitive(true);
            if fixed.headers.insert(&name, value).is_some() {
                return Err(invalid("is given twice"));
            }
            if !PUBLIC.contains(&name.as_str()) {
                // Word by word, since a vendor quotes `Bearer KEY` without its first.
                for word in text.split_whitespace().filter_map(|word| Secret::new(word).ok()) {
                    fixed.hidden = Some(fixed.hidden.iter().fold(word, |word, others| word.also_hiding(others)));
                }
            }
        }
        Ok(fixed)
    }
}

impl Serialize for FixedHeaders {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer
            .collect_map(self.headers.iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?))))
    }
}

impl fmt::Debug for FixedHeaders {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.names()).finish()
    }
}
