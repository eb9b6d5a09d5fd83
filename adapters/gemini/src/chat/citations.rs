//! The sources of an answer. The vendor lists them beside the text, usually as it ends.

use std::{collections::BTreeSet, mem};

use serde::Deserialize;
use tolmach_sdk::{
    Citation, Span,
    json::{self, RawValue},
};

/// Gathers each source once for each stretch of text that it supports.
#[derive(Default)]
pub struct Citations {
    /// What supports refer to by index, in the whole stream.
    grounds: Vec<Source>,
    seen: BTreeSet<(Source, Option<Segment>)>,
    /// Those that no text block has got yet.
    waiting: Vec<(Source, Option<Segment>)>,
    text: RunningText,
}

#[derive(Default)]
struct RunningText {
    block: Option<u32>,
    said: String,
    /// The byte at which the latest part begins.
    part_start: usize,
    /// Whether other text came before this block, so that offsets alone can't be trusted.
    is_later: bool,
}

/// A `groundingMetadata` or a `citationMetadata`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    grounding_chunks: Vec<Grounding>,
    grounding_supports: Vec<Support>,
    #[serde(alias = "citations")]
    citation_sources: Vec<Recitation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Grounding {
    web: Option<Source>,
    retrieved_context: Option<Source>,
    maps: Option<Source>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Support {
    segment: Option<Segment>,
    grounding_chunk_indices: Vec<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Recitation {
    uri: Option<String>,
    title: Option<String>,
    start_index: usize,
    end_index: usize,
}

#[derive(Clone, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Source {
    uri: Option<String>,
    title: Option<String>,
    text: Option<String>,
}

/// It counts in bytes: of its part in a whole answer, and of all the text in a stream.
#[derive(Clone, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(default, rename_all = "camelCase")]
struct Segment {
    start_index: usize,
    end_index: usize,
    text: Option<String>,
}

impl Citations {
    /// Metadata of an unknown shape adds nothing, rather than fail the answer.
    pub fn add(&mut self, metadata: &RawValue) {
        let metadata: Metadata = json::parse(metadata.get()).unwrap_or_default();
        let known = self.grounds.len();
        for ground in metadata.grounding_chunks {
            let source = ground.web.or(ground.retrieved_context).or(ground.maps).unwrap_or_default();
            if !self.grounds[..known].contains(&source) {
                self.grounds.push(source);
            }
        }
        let mut unused = BTreeSet::from_iter(known..self.grounds.len());
        for Support { segment, grounding_chunk_indices } in metadata.grounding_supports {
            for index in grounding_chunk_indices {
                unused.remove(&index);
                self.wait(self.grounds.get(index).cloned().unwrap_or_default(), segment.clone());
            }
        }
        for index in unused {
            self.wait(self.grounds[index].clone(), None);
        }
        for Recitation { uri, title, start_index, end_index } in metadata.citation_sources {
            let segment = (end_index > 0).then_some(Segment { start_index, end_index, text: None });
            self.wait(Source { uri, title, text: None }, segment);
        }
    }

    /// Notes a part of the text block of this index.
    pub fn follow(&mut self, block: u32, part: &str) {
        let text = &mut self.text;
        if text.block.replace(block) != Some(block) {
            text.is_later |= !text.said.is_empty();
            text.said.clear();
        }
        text.part_start = text.said.len();
        text.said.push_str(part);
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Takes those that belong to the running block. The rest may be about text that is still to come.
    pub fn take_placed(&mut self) -> Vec<Citation> {
        let mut placed = Vec::new();
        for (source, segment) in mem::take(&mut self.waiting) {
            match segment.as_ref().map(|segment| self.text.find(segment)) {
                Some(None) => self.waiting.push((source, segment)),
                span => placed.push(source.cited().with_span(span.flatten())),
            }
        }
        placed
    }

    /// Takes those whose text was never found.
    pub fn take_rest(&mut self) -> Vec<Citation> {
        let sources = BTreeSet::from_iter(self.waiting.drain(..).map(|(source, _)| source));
        sources.into_iter().map(Source::cited).collect()
    }

    fn wait(&mut self, source: Source, segment: Option<Segment>) {
        if source != Source::default() && self.seen.insert((source.clone(), segment.clone())) {
            self.waiting.push((source, segment));
        }
    }
}

impl Source {
    fn cited(self) -> Citation {
        Citation { url: self.uri, title: self.title, quote: self.text, extra: Vec::new() }
    }
}

impl RunningText {
    fn find(&self, segment: &Segment) -> Option<Span> {
        let after = |start: usize| start.saturating_add(segment.start_index)..start.saturating_add(segment.end_index);
        let Some(words) = segment.text.as_deref() else {
            return Span::of_bytes(&self.said, after(0)).filter(|_| !self.is_later);
        };
        let mut stated = [after(0), after(self.part_start)].into_iter();
        let bytes = stated.find(|bytes| self.said.get(bytes.clone()) == Some(words)).or_else(|| {
            let start = self.said.find(words).filter(|start| self.said.rfind(words) == Some(*start))?;
            Some(start..start + words.len())
        })?;
        Span::of_bytes(&self.said, bytes)
    }
}
