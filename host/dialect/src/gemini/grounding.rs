//! An answer's citations as `groundingMetadata`, which counts in bytes.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use tolmach_core::{Span, citations_in};

use crate::{reply::Turn, write::record};

/// Each support repeats its stretch of the text, and together they may repeat the whole this often.
const MAX_REPEATS: usize = 2;

/// The sources that have an address. `text_place` is the index of the part that has the text.
pub fn grounding(turn: &Turn, text_place: usize) -> Option<impl Serialize> {
    let mut sources = Vec::new();
    let mut places = HashMap::new();
    let mut cited = BTreeMap::<(u32, u32), Vec<usize>>::new();
    for (citation, Span { start, end }) in citations_in(turn.parts()) {
        let Some(url) = &citation.url else { continue };
        let place = *places.entry(url).or_insert_with(|| {
            sources.push(record! { "web": record! { "uri": url, "title"?: citation.title.as_ref() } });
            sources.len() - 1
        });
        cited.entry((start, end)).or_default().push(place);
    }
    if sources.is_empty() {
        return None;
    }
    let text = turn.answer.text();
    let bytes = byte_offsets(&text, cited.keys().flat_map(|&(start, end)| [start, end]));
    let mut room = MAX_REPEATS * text.len();
    let mut supports = Vec::new();
    for ((start, end), places) in cited {
        let stretch = bytes[&start]..bytes[&end];
        let words = text.get(stretch.clone()).filter(|words| words.len() <= room).map(str::to_owned);
        room -= words.as_ref().map_or(0, String::len);
        let segment =
            record! { "partIndex": text_place, "startIndex": stretch.start, "endIndex": stretch.end, "text"?: words };
        supports.push(record! { "segment": segment, "groundingChunkIndices": places });
    }
    Some(record! { "groundingChunks": sources, "groundingSupports": supports })
}

/// The byte at which each of these characters begins, found in one pass.
fn byte_offsets(text: &str, characters: impl Iterator<Item = u32>) -> BTreeMap<u32, usize> {
    let mut offsets = BTreeMap::from_iter(characters.map(|character| (character, text.len())));
    let mut starts = (0..).zip(text.char_indices());
    for (wanted, offset) in &mut offsets {
        if let Some((_, (byte, _))) = starts.find(|(character, _): &(u32, _)| character == wanted) {
            *offset = byte;
        }
    }
    offsets
}
