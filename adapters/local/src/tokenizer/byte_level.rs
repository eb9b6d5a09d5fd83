//! GPT-2's kind of tokenizer, as in SmolLM and Llama 3: words, whose bytes are joined in the order of a list.

use tolmach_sdk::Result;

use super::{ByText, merge::merge, split::Splitter};
use crate::gguf::Metadata;

/// The character that stands for each byte in the vocabulary. Those that don't print take the codes from 256 on.
const CHARACTERS: [char; 256] = {
    let mut characters = ['\0'; 256];
    let mut byte = 0;
    let mut spare = 256;
    while byte < 256 {
        let prints = !matches!(byte, 0..=32 | 127..=160 | 173);
        characters[byte as usize] = char::from_u32(if prints { byte } else { spare }).unwrap();
        spare += !prints as u32;
        byte += 1;
    }
    characters
};

pub struct ByteLevel {
    splitter: Splitter,
    /// The place of each `LEFT RIGHT` in the list.
    ranks: ByText<u32>,
}

impl ByteLevel {
    pub fn new(metadata: &mut Metadata) -> Result<Self> {
        let splitter = Splitter::named(metadata.get("tokenizer.ggml.pre")?.unwrap_or("default"))?;
        let merges = metadata.take_texts("tokenizer.ggml.merges")?;
        Ok(Self { splitter, ranks: merges.into_iter().zip(0..).collect() })
    }

    pub fn is_llama3(&self) -> bool {
        self.splitter == Splitter::Llama3
    }

    pub fn encode(&self, text: &str, ids: &ByText<u32>, tokens: &mut Vec<u32>) {
        let mut spelt = String::new();
        let mut key = String::new();
        for word in self.splitter.words(text) {
            spelt.clear();
            // SmolLM has no token for a few control characters, and its own tokenizer leaves them out.
            let characters = word.bytes().map(|byte| CHARACTERS[usize::from(byte)]);
            spelt.extend(characters.filter(|it| ids.contains_key(&*it.encode_utf8(&mut [0; 4]))));
            // Llama 3 has words that no merges lead to.
            if let Some(&whole) = ids.get(&spelt).filter(|_| self.is_llama3()) {
                tokens.push(whole);
                continue;
            }
            let pieces = merge(&spelt, |pair, middle| {
                key.clear();
                key.extend([&pair[..middle], " ", &pair[middle..]]);
                self.ranks.get(&key).filter(|_| ids.contains_key(pair))
            });
            tokens.extend(pieces.filter_map(|piece| ids.get(piece)));
        }
    }
}

pub fn decode(token: &str, bytes: &mut Vec<u8>) {
    for character in token.chars() {
        match CHARACTERS.iter().position(|&it| it == character) {
            Some(byte) => bytes.push(byte as u8),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
}
