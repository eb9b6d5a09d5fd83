//! Text to tokens and back, with the vocabulary in the model's file.

mod byte_level;
mod merge;
mod sentence_piece;
mod special;
mod split;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use tolmach_sdk::{Error, Result};

use self::{byte_level::ByteLevel, sentence_piece::SentencePiece, special::Specials};
use crate::gguf::{Metadata, damaged};

/// Files name one end token, but chat models end their turns with any of these.
const TURN_ENDS: [&str; 7] =
    ["<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|end|>", "<end_of_turn>", "<|endoftext|>", "<|end_of_text|>"];

/// Every call builds these anew, so the hash has to be a quick one.
type ByText<T> = HashMap<String, T, foldhash::fast::FixedState>;

pub struct Tokenizer {
    texts: Vec<String>,
    kinds: Vec<Kind>,
    /// The tokens that ordinary text can become.
    ids: ByText<u32>,
    algorithm: Algorithm,
    specials: Specials,
    start: Option<u32>,
    adds_start: bool,
    /// The file's own end token comes first.
    ends: Vec<u32>,
}

enum Algorithm {
    ByteLevel(ByteLevel),
    SentencePiece(SentencePiece),
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Normal,
    /// Gives a prompt its structure. It is never part of a user's text, nor of an answer's.
    Control,
    /// Stands for its own text wherever that is found.
    Added,
    /// `<0x0A>` and the like.
    Byte,
    Unused,
}

impl Tokenizer {
    pub fn new(metadata: &mut Metadata) -> Result<Self> {
        let mut algorithm = match metadata.require("tokenizer.ggml.model")? {
            "gpt2" => Algorithm::ByteLevel(ByteLevel::new(metadata)?),
            "llama" => Algorithm::SentencePiece(SentencePiece::new(metadata)?),
            other => {
                let message = format!("the model's tokenizer is {other:.40?}; \"gpt2\" and \"llama\" can be run");
                return Err(Error::unsupported(message));
            }
        };
        let texts = metadata.take_texts("tokenizer.ggml.tokens")?;
        let codes: &[f64] = metadata.require("tokenizer.ggml.token_type")?;
        if codes.len() != texts.len() {
            return Err(damaged("its tokens and their types differ in number"));
        }
        let mut kinds: Vec<_> = codes.iter().zip(&texts).map(|(&code, text)| Kind::new(code as u8, text)).collect();

        let id = |name: &str| match metadata.get::<usize>(&format!("tokenizer.ggml.{name}_token_id"))? {
            Some(id) if id >= texts.len() => Err(damaged(format_args!("its {name} token is not in its vocabulary"))),
            id => Ok(id.map(|id| id as u32)),
        };
        let start = id("bos")?;
        let mut ends: Vec<_> = [id("eos")?, id("eot")?, id("eom")?].into_iter().flatten().collect();
        for &id in ends.iter().chain(&start) {
            if kinds[id as usize] == Kind::Added {
                kinds[id as usize] = Kind::Control;
            }
        }
        let tokens = || (0..).zip(texts.iter().zip(&kinds)).map(|(id, (text, &kind))| (id, text.as_str(), kind));
        let turn_ends = tokens().filter(|(_, text, kind)| *kind == Kind::Control && TURN_ENDS.contains(text));
        ends.extend(turn_ends.map(|(id, ..)| id));
        let mut ids = ByText::with_capacity_and_hasher(texts.len(), Default::default());
        ids.extend(tokens().filter(|(.., kind)| *kind == Kind::Normal).map(|(id, text, _)| (text.into(), id)));
        let specials = Specials::new(tokens());
        let adds_start = metadata.get("tokenizer.ggml.add_bos_token")?.unwrap_or(match &algorithm {
            Algorithm::ByteLevel(algorithm) => algorithm.is_llama3(),
            Algorithm::SentencePiece(_) => true,
        });
        if let Algorithm::SentencePiece(algorithm) = &mut algorithm {
            algorithm.find_bytes(tokens(), id("unknown")?);
        }
        Ok(Self { texts, kinds, ids, algorithm, specials, start, adds_start, ends })
    }

    /// The size of the vocabulary.
    pub fn len(&self) -> usize {
        self.texts.len()
    }

    /// Marks a user's text so that no control token is found in it.
    pub fn escape(&self, text: &str) -> String {
        self.specials.escape(text)
    }

    /// Prepares a text whose control tokens are meant as such.
    pub fn verbatim(text: &str) -> String {
        Specials::default().escape(text)
    }

    /// The tokens of a prompt, whose parts have been through [`Self::escape`] or [`Self::verbatim`].
    pub fn encode(&self, prompt: &str) -> Vec<u32> {
        let mut tokens = self.specials.encode(prompt, |text, tokens| match &self.algorithm {
            _ if text.is_empty() => {}
            Algorithm::ByteLevel(algorithm) => algorithm.encode(text, &self.ids, tokens),
            Algorithm::SentencePiece(algorithm) => algorithm.encode(text, &self.ids, tokens),
        });
        // Many templates write the start token themselves.
        if let Some(start) = self.start.filter(|start| self.adds_start && tokens.first() != Some(start)) {
            tokens.insert(0, start);
        }
        tokens
    }

    /// A bound that takes no work, for refusing a prompt that is far too long.
    pub fn fewest_tokens(&self, prompt: &str) -> usize {
        // An escape adds at most three bytes to one.
        prompt.len() / 4 / self.texts.iter().map(String::len).fold(1, usize::max)
    }

    /// Appends a token's bytes, which need not be whole characters.
    pub fn decode(&self, token: u32, bytes: &mut Vec<u8>) {
        let text = &self.texts[token as usize];
        match (self.kinds[token as usize], &self.algorithm) {
            (Kind::Control | Kind::Unused, _) => {}
            (Kind::Added, _) => bytes.extend(text.bytes()),
            (Kind::Byte, _) => bytes.extend(sentence_piece::byte(text)),
            (Kind::Normal, Algorithm::ByteLevel(_)) => byte_level::decode(text, bytes),
            (Kind::Normal, Algorithm::SentencePiece(_)) => sentence_piece::decode(text, bytes),
        }
    }

    /// The text of a control token.
    pub fn control(&self, token: u32) -> Option<&str> {
        (self.kinds[token as usize] == Kind::Control).then(|| self.texts[token as usize].as_str())
    }

    pub fn ends_turn(&self, token: u32) -> bool {
        self.ends.contains(&token)
    }

    /// The texts of the start token and the end token, for a template.
    pub fn boundaries(&self) -> (&str, &str) {
        [self.start, self.ends.first().copied()].map(|id| id.map_or("", |id| &self.texts[id as usize])).into()
    }

    /// Whether a text's first token starts with a space that is not in the text.
    pub fn adds_space(&self) -> bool {
        matches!(&self.algorithm, Algorithm::SentencePiece(algorithm) if algorithm.adds_space)
    }
}

impl Kind {
    fn new(code: u8, text: &str) -> Self {
        match code {
            _ if text.is_empty() => Self::Unused,
            1 => Self::Normal,
            2 | 3 => Self::Control,
            // Older converters took a chat's control tokens for added words.
            4 if TURN_ENDS.contains(&text) || text.starts_with("<|") && text.ends_with("|>") => Self::Control,
            4 => Self::Added,
            6 => Self::Byte,
            _ => Self::Unused,
        }
    }
}
