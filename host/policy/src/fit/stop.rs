//! Stop sequences that the vendor won't take, at which the host cuts the answer itself.

use std::mem;

use tolmach_core::{BlockKind, Event, Finish, FinishReason};

use super::Fitted;

/// These bound the work for each piece of text.
const MAX_SEQUENCES: usize = 64;
const MAX_SEQUENCE_BYTES: usize = 256;

/// Passes an answer on up to the first stop sequence. The rest is still read, since the usage comes last.
#[derive(Debug, Default)]
pub struct StopCutter {
    sequences: Vec<String>,
    /// The end of a block's text, which may be the start of a sequence.
    held: String,
    held_index: u32,
    /// The sequence that was found.
    found: Option<String>,
    /// The first block that began after it.
    first_unseen: Option<u32>,
    has_calls: bool,
    /// The end of what the tokens of the log probabilities spell. It stops growing at a sequence.
    spelled: String,
}

pub fn cut_in_host(sequences: &[String], fitted: &mut Fitted) {
    let is_usable = |sequence: &&String| (1..=MAX_SEQUENCE_BYTES).contains(&sequence.len());
    let usable: Vec<_> = sequences.iter().filter(is_usable).take(MAX_SEQUENCES).cloned().collect();
    if usable.len() < sequences.len() {
        fitted.left_out("stop", "the model doesn't take all of its sequences");
    }
    if !usable.is_empty() {
        fitted.changed("the model doesn't take these `stop` sequences, so its answer is cut at them here".into());
        fitted.owed.stop = Some(StopCutter { sequences: usable, ..StopCutter::default() });
    }
}

impl StopCutter {
    /// Gives `pass` what the caller is to get for this event.
    pub fn push(&mut self, mut event: Event, mut pass: impl FnMut(Event)) {
        let is_cut = self.found.is_some();
        match &mut event {
            Event::Text { .. } if is_cut => return,
            Event::Text { index, text } => {
                if *index != self.held_index {
                    self.release(&mut pass);
                    self.held_index = *index;
                }
                *text = self.cut(text);
                if text.is_empty() {
                    return;
                }
            }
            Event::Logprobs { tokens } => {
                tokens.retain(|token| !is_cut && self.spell(&token.token));
                if tokens.is_empty() {
                    return;
                }
            }
            Event::BlockStart { index, .. } if is_cut => {
                self.first_unseen.get_or_insert(*index);
                return;
            }
            Event::BlockStart { kind: BlockKind::ToolCall { .. }, .. } => self.has_calls = true,
            Event::Reasoning { index, .. } | Event::Arguments { index, .. } | Event::Bytes { index, .. }
                if self.is_unseen(*index) =>
            {
                return;
            }
            Event::BlockEnd(end) if self.is_unseen(end.index) => return,
            Event::BlockEnd(end) if end.index == self.held_index => self.release(&mut pass),
            Event::Done(done) if is_cut && !self.has_calls => {
                done.finish = Finish { stop_sequence: self.found.clone(), ..FinishReason::Stop.into() };
            }
            Event::Done(_) | Event::Error(_) => self.release(&mut pass),
            _ => {}
        }
        pass(event);
    }

    /// Adds a token, and says whether a model would have written it before it stopped.
    fn spell(&mut self, token: &str) -> bool {
        if self.sequences.iter().any(|sequence| self.spelled.contains(sequence)) {
            return false;
        }
        self.spelled.drain(..self.spelled.floor_char_boundary(self.spelled.len().saturating_sub(MAX_SEQUENCE_BYTES)));
        self.spelled.push_str(token);
        true
    }

    fn is_unseen(&self, index: u32) -> bool {
        self.first_unseen.is_some_and(|first| index >= first)
    }

    fn release(&mut self, pass: &mut impl FnMut(Event)) {
        if !self.held.is_empty() {
            pass(Event::Text { index: self.held_index, text: mem::take(&mut self.held) });
        }
    }

    /// The text that is known to come before any sequence.
    fn cut(&mut self, more: &str) -> String {
        let mut text = mem::take(&mut self.held) + more;
        // The one that ends first is the one at which a model would have stopped.
        let matches = self.sequences.iter().filter_map(|sequence| Some((text.find(sequence)?, sequence)));
        if let Some((start, sequence)) = matches.min_by_key(|(start, sequence)| (start + sequence.len(), *start)) {
            self.found = Some(sequence.clone());
            text.truncate(start);
            return text;
        }
        let may_begin = |tail: &str| self.sequences.iter().any(|sequence| sequence.starts_with(tail));
        let mut starts = text.len().saturating_sub(MAX_SEQUENCE_BYTES)..text.len();
        if let Some(start) = starts.find(|start| text.get(*start..).is_some_and(may_begin)) {
            self.held = text.split_off(start);
        }
        text
    }
}
