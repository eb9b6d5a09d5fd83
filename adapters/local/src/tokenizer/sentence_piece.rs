//! SentencePiece's kind of tokenizer, as in Llama 2: characters, joined in the order of the tokens' scores.

use tolmach_sdk::Result;

use super::{ByText, Kind, merge::merge};
use crate::gguf::Metadata;

/// A space, as the vocabulary writes it.
const SPACE: &str = "\u{2581}";

pub struct SentencePiece {
    pub adds_space: bool,
    scores: Vec<f64>,
    /// For characters that are not in the vocabulary.
    bytes: Vec<Option<u32>>,
}

impl SentencePiece {
    pub fn new(metadata: &Metadata) -> Result<Self> {
        Ok(Self {
            adds_space: metadata.get("tokenizer.ggml.add_space_prefix")?.unwrap_or(true),
            scores: metadata.require::<&[f64]>("tokenizer.ggml.scores")?.into(),
            bytes: Vec::new(),
        })
    }

    pub fn find_bytes<'a>(&mut self, tokens: impl Iterator<Item = (u32, &'a str, Kind)>, unknown: Option<u32>) {
        self.bytes = vec![unknown; 256];
        for (id, text, _) in tokens.filter(|(.., kind)| *kind == Kind::Byte) {
            if let Some(byte) = byte(text) {
                self.bytes[usize::from(byte)] = Some(id);
            }
        }
    }

    pub fn encode(&self, text: &str, ids: &ByText<u32>, tokens: &mut Vec<u32>) {
        let spelt = [if self.adds_space { SPACE } else { "" }, &text.replace(' ', SPACE)].concat();
        for piece in merge(&spelt, |pair, _| self.scores.get(*ids.get(pair)? as usize).copied().map(rank)) {
            match ids.get(piece) {
                Some(&id) => tokens.push(id),
                None => tokens.extend(piece.bytes().filter_map(|byte| self.bytes[usize::from(byte)])),
            }
        }
    }
}

pub fn decode(token: &str, bytes: &mut Vec<u8>) {
    bytes.extend(token.replace(SPACE, " ").bytes());
}

/// The byte that a token such as `<0x0A>` stands for.
pub fn byte(token: &str) -> Option<u8> {
    u8::from_str_radix(token.strip_prefix("<0x")?.strip_suffix('>')?, 16).ok()
}

/// The higher the score, the lower its rank. A float's bits are in the order of its magnitude.
fn rank(score: f64) -> i64 {
    let magnitude = score.abs().to_bits().cast_signed();
    if score.is_sign_negative() { magnitude } else { -1 - magnitude }
}

#[cfg(test)]
mod tests {
    #[test]
    fn ranks_reverse_the_order_of_scores() {
        let scores = [f64::INFINITY, 2.5, 1e-300, 0.0, -0.0, -1e-300, -2.5, -1e9, f64::NEG_INFINITY];
        assert!(scores.map(super::rank).is_sorted_by(|one, next| one < next));
    }
}
