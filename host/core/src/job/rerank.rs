//! Documents, ordered by how well each answers a query.

use serde::{Deserialize, Serialize};

use super::{Content, JobRequest, require};
use crate::Extra;

/// A request to order documents by how well each answers a query. The answer is one [ranking](crate::Event::Ranking).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct RerankRequest {
    /// The model; the provider's default if absent.
    pub model: Option<String>,
    /// What to look for.
    pub query: String,
    /// The texts: at least one, and at most [`MAX_DOCUMENTS`](Self::MAX_DOCUMENTS).
    pub documents: Vec<String>,
    /// How many of the best to give; all if absent.
    pub top_n: Option<u32>,
    /// Vendors' own settings, by provider type.
    pub extra: Extra,
}

impl RerankRequest {
    /// Cohere's limit. A request is never split, since some models' scores compare only within one.
    pub const MAX_DOCUMENTS: usize = 10_000;

    /// Asks for these documents in order of their relevance to a query.
    pub fn new(query: impl Into<String>, documents: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { query: query.into(), documents: documents.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}

impl JobRequest for RerankRequest {
    fn contents_mut(&mut self) -> Vec<Content<'_>> {
        let Self { query, documents, top_n: _, model: _, extra: _ } = self;
        vec![Content::Text(query), Content::Texts(documents)]
    }

    /// The model reads the query again with each document.
    fn text_bytes(&self) -> usize {
        self.documents.iter().map(|document| self.query.len() + document.len()).fold(0, usize::saturating_add)
    }

    fn check(&self) -> Result<(), String> {
        let count = self.documents.len();
        if count > Self::MAX_DOCUMENTS {
            return Err(format!("the request has {count} documents, more than {}", Self::MAX_DOCUMENTS));
        }
        require(count > 0, "the request has no documents to rank")?;
        require(!self.query.trim().is_empty(), "the query is empty")?;
        require(self.top_n != Some(0), "`top_n` must be at least 1")
    }
}
