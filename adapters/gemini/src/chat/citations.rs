//! The sources of an answer. The vendor lists them beside the text, usually as it ends.

use std::collections::BTreeSet;

use serde::Deserialize;
use tolmach_sdk::{
    Citation,
    json::{self, RawValue},
};

/// Gathers each source once.
#[derive(Default)]
pub struct Citations {
    seen: BTreeSet<Source>,
    /// Those that no text block has got yet.
    pub waiting: Vec<Citation>,
}

/// A `groundingMetadata` or a `citationMetadata`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    grounding_chunks: Vec<Grounding>,
    #[serde(alias = "citations")]
    citation_sources: Vec<Source>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Grounding {
    web: Option<Source>,
    retrieved_context: Option<Source>,
    maps: Option<Source>,
}

#[derive(Clone, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Source {
    uri: Option<String>,
    title: Option<String>,
    text: Option<String>,
}

impl Citations {
    /// Metadata of an unknown shape adds nothing, rather than fail the answer.
    pub fn add(&mut self, metadata: &RawValue) {
        let metadata: Metadata = json::parse(metadata.get()).unwrap_or_default();
        let grounds =
            metadata.grounding_chunks.into_iter().filter_map(|it| it.web.or(it.retrieved_context).or(it.maps));
        for source in grounds.chain(metadata.citation_sources) {
            if source != Source::default() && self.seen.insert(source.clone()) {
                let Source { uri: url, title, text: quote } = source;
                self.waiting.push(Citation { url, title, quote, extra: Vec::new() });
            }
        }
    }
}
