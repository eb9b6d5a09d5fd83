//! From the model's tokens to text: whole characters, and nothing of a stop sequence.

use std::mem;

use tolmach_sdk::{Events, FinishReason};

use crate::tokenizer::Tokenizer;

pub struct Answer {
    pub tokenizer: Tokenizer,
    stop: Vec<String>,
    turn_ends: Vec<String>,
    /// Whether a space that comes next is only the tokenizer's mark for the start of a text.
    skip_space: bool,
    /// The start of a character.
    bytes: Vec<u8>,
    /// Text that may yet turn out to be the start of a stop sequence.
    held: String,
}

impl Answer {
    pub fn new(tokenizer: Tokenizer, mut stop: Vec<String>, turn_ends: Vec<String>, continues: bool) -> Self {
        stop.retain(|sequence| !sequence.is_empty());
        let skip_space = tokenizer.adds_space() && !continues;
        Self { tokenizer, stop, turn_ends, skip_space, bytes: Vec::new(), held: String::new() }
    }

    /// Writes as much as is certain after one more token, and notes the finish if the text is over.
    pub fn push(&mut self, token: u32, out: &mut Events) {
        if self.tokenizer.ends_turn(token) {
            return self.finish(None, out);
        }
        if let Some(control) = self.tokenizer.control(token) {
            if self.sequences().any(|sequence| sequence == control) {
                self.finish(Some(control), out);
            }
            return;
        }
        self.tokenizer.decode(token, &mut self.bytes);
        if mem::take(&mut self.skip_space) && self.bytes.first() == Some(&b' ') {
            self.bytes.remove(0);
        }
        take_characters(&mut self.bytes, &mut self.held);

        let found = self.sequences().filter_map(|sequence| Some((self.held.find(sequence)?, sequence))).min();
        if let Some((at, sequence)) = found {
            self.finish(Some(sequence), out);
            return self.held.truncate(at);
        }
        let begins_one = |&at: &usize| self.sequences().any(|sequence| sequence.starts_with(&self.held[at..]));
        let certain = self.held.char_indices().map(|(at, _)| at).find(begins_one).unwrap_or(self.held.len());
        out.text(self.held.drain(..certain).as_str());
    }

    /// Writes what was held back. A character that the model left unfinished is dropped.
    pub fn flush(&mut self, out: &mut Events) {
        out.text(&mem::take(&mut self.held));
    }

    fn sequences(&self) -> impl Iterator<Item = &str> {
        self.stop.iter().chain(&self.turn_ends).map(String::as_str)
    }

    /// Only the caller's own stop sequences are reported.
    fn finish(&self, sequence: Option<&str>, out: &mut Events) {
        let callers = self.stop.iter().find(|stop| Some(stop.as_str()) == sequence);
        out.finish(FinishReason::Stop, None).stop_sequence = callers.cloned();
    }
}

/// Moves all but an unfinished last character to `text`. Bytes that can be no character become U+FFFD.
fn take_characters(bytes: &mut Vec<u8>, text: &mut String) {
    let tail = bytes.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
    let is_unfinished = str::from_utf8(tail).is_err_and(|error| error.error_len().is_none());
    let whole = bytes.len() - if is_unfinished { tail.len() } else { 0 };
    text.push_str(&String::from_utf8_lossy(bytes.drain(..whole).as_slice()));
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;

    proptest! {
        #![proptest_config(crate::tests::seeded())]

        #[test]
        fn bytes_give_the_same_text_however_they_are_cut(pieces in vec(vec(prop_oneof![0x7e..0x83_u8, 0xdf..0xf2_u8], 0..4), 0..12)) {
            let mut bytes = Vec::new();
            let mut text = String::new();
            for piece in pieces.iter().chain([&b".".to_vec()]) {
                bytes.extend(piece);
                take_characters(&mut bytes, &mut text);
            }
            prop_assert_eq!(text, format!("{}.", String::from_utf8_lossy(&pieces.concat())));
        }
    }
}
