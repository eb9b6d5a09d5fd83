//! Reasoning that a server leaves in the text, in `<think>` tags.
//!
//! The finished events are rewritten, so it works alike for every decoder. Most answers have no such section, and the
//! filter is then gone after their first word.

mod scanner;
#[cfg(test)]
mod tests;

use self::scanner::{CLOSE, OPEN, Piece, Scanner};
use super::Events;
use crate::{BlockEnd, BlockKind, BlockStart, Body, BytesDelta, Citation, Event, JobRequest, TextDelta, TextRequest};

/// The replay of such reasoning. Clients store it.
const REPLAY: &str = "tolmach:think-tags";

/// Splits the answer's first block, if that is text.
#[derive(Debug, Default)]
pub struct ThinkFilter {
    scanner: Scanner,
    /// How many blocks the decoder has started.
    blocks: u32,
    has_section: bool,
    /// The index that the first block's text has been given. After a section, blocks from there on move up by one.
    text_index: Option<u32>,
    /// Whether the events can pass as they are from here on.
    is_idle: bool,
}

impl Events {
    /// Makes reasoning of a `<think>` section that opens the answer. In later turns the adapter gets it as the text that
    /// it was.
    ///
    /// It does nothing where the answer continues the caller's text, nor for a model whose switch `think_tags` is off,
    /// since that writes such tags only when it is asked to.
    pub fn split_think_tags(&mut self, request: &TextRequest) {
        let continues = request.raw_prompt.is_some() || request.prefill.as_ref().is_some_and(|text| !text.is_empty());
        if !continues && request.model_facts().switch("think_tags") != Some(false) {
            self.think = Some(ThinkFilter::default());
        }
    }
}

impl TextRequest {
    /// Puts reasoning that came in tags back into its text. A chat template that doesn't want it takes it out.
    pub(crate) fn restore_think_tags(&mut self) {
        for parts in self.messages.iter_mut().map(|message| &mut message.parts) {
            // Each text takes in the section before it, and then that section's place.
            parts.dedup_by(|next, part| match (&part.body, &mut next.body) {
                (Body::Reasoning(section), Body::Text(text)) if part.replay.as_deref() == Some(REPLAY) => {
                    *text = format!("{OPEN}{section}{CLOSE}\n\n{text}");
                    std::mem::swap(part, next);
                    true
                }
                _ => false,
            });
            for part in parts {
                if let Body::Reasoning(section) = &part.body
                    && part.replay.take_if(|replay| replay == REPLAY).is_some()
                {
                    part.body = Body::Text(format!("{OPEN}{section}{CLOSE}"));
                }
            }
        }
    }
}

impl ThinkFilter {
    pub fn is_idle(&self) -> bool {
        self.is_idle
    }

    pub fn apply(&mut self, batch: Vec<Event>) -> Vec<Event> {
        let mut out = Vec::with_capacity(batch.len());
        for event in batch {
            if self.is_idle { out.push(event) } else { self.event(event, &mut out) }
        }
        out
    }

    fn event(&mut self, mut event: Event, out: &mut Vec<Event>) {
        match &mut event {
            Event::BlockStart(BlockStart { index: 0, kind }) => {
                self.blocks = 1;
                self.is_idle = *kind != BlockKind::Text;
                // What kind of block it is depends on its first characters.
                if !self.is_idle {
                    return;
                }
            }
            Event::TextDelta(TextDelta { index: index @ 0, text }) => match self.text_index {
                Some(text_index) if self.scanner.is_in_text() => *index = text_index,
                _ => {
                    let pieces = self.scanner.push(text);
                    return self.write(pieces, out);
                }
            },
            Event::BlockEnd(BlockEnd { index: index @ 0, citations, .. }) => {
                self.flush(out);
                // They count from before the section.
                if self.has_section {
                    citations.iter_mut().for_each(Citation::forget_span);
                }
                let Some(text_index) = self.text_index else { return };
                *index = text_index;
            }
            Event::BlockStart(BlockStart { index, .. }) => {
                self.flush(out);
                self.blocks += 1;
                self.shift(index);
            }
            Event::TextDelta(TextDelta { index, .. })
            | Event::BytesDelta(BytesDelta { index, .. })
            | Event::BlockEnd(BlockEnd { index, .. }) => self.shift(index),
            Event::Error(_) if self.blocks > 0 => {
                // A block that was cut short has no end, and one with nothing in it must not count as content.
                let mut pieces = self.scanner.flush();
                pieces.retain(|piece| *piece != Piece::Closed && *piece != Piece::Text(String::new()));
                self.write(pieces, out);
            }
            _ => {}
        }
        out.push(event);
    }

    fn shift(&self, index: &mut u32) {
        *index += u32::from(self.has_section && self.text_index.is_some_and(|text_index| *index >= text_index));
    }

    fn flush(&mut self, out: &mut Vec<Event>) {
        let pieces = self.scanner.flush();
        self.write(pieces, out);
    }

    fn write(&mut self, pieces: Vec<Piece>, out: &mut Vec<Event>) {
        let delta = |index, text: String| (!text.is_empty()).then_some(Event::TextDelta(TextDelta { index, text }));
        for piece in pieces {
            match piece {
                Piece::Opened => {
                    self.has_section = true;
                    out.push(Event::BlockStart(BlockStart { index: 0, kind: BlockKind::Reasoning }));
                }
                Piece::Reasoning(text) => out.extend(delta(0, text)),
                Piece::Closed => {
                    out.push(Event::BlockEnd(BlockEnd { replay: Some(REPLAY.into()), ..BlockEnd::default() }));
                }
                Piece::Text(text) => {
                    let index = if self.has_section { self.blocks } else { 0 };
                    self.text_index = Some(index);
                    self.is_idle = !self.has_section;
                    out.push(Event::BlockStart(BlockStart { index, kind: BlockKind::Text }));
                    out.extend(delta(index, text));
                }
            }
        }
    }
}
