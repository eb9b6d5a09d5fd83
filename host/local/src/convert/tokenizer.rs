//! The vocabulary, its special tokens and the chat template, as GGUF metadata.

use std::{collections::HashMap, path::Path};

use serde::Deserialize;
use serde_json::Value as Json;
use tolmach_gguf::MetadataValue as Value;

use super::{
    Config, TEMPLATE, TOKENIZER, TOKENIZER_CONFIG,
    config::Ids,
    folder::{read_json, read_text},
    pretokenizer::{Splitting, recognise, steps},
};
use crate::error::{Result, unusable};

// GGUF's types of tokens.
const NORMAL: i32 = 1;
const UNKNOWN: i32 = 2;
const CONTROL: i32 = 3;
const USER_DEFINED: i32 = 4;
const UNUSED: i32 = 5;
const BYTE: i32 = 6;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokenizer {
    added_tokens: Vec<Added>,
    normalizer: Json,
    pre_tokenizer: Json,
    post_processor: Json,
    model: Model,
}

#[derive(Deserialize)]
struct Added {
    id: u32,
    content: String,
    special: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Model {
    vocab: HashMap<String, u32>,
    merges: Option<Vec<Merge>>,
    unk_token: Option<String>,
    byte_fallback: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Merge {
    Spaced(String),
    Pair(String, String),
}

#[derive(Default, Deserialize)]
pub struct TokenizerConfig(Json);

impl TokenizerConfig {
    pub fn template(&self) -> Option<&str> {
        let written = &self.0["chat_template"];
        let among_several = || written.as_array()?.iter().find(|it| it["name"] == "default")?["template"].as_str();
        written.as_str().or_else(among_several)
    }

    fn token(&self, role: &str) -> Option<&str> {
        self.0[role].as_str().or(self.0[role]["content"].as_str())
    }
}

pub fn metadata(folder: &Path, config: &Config) -> Result<Vec<(&'static str, Value)>> {
    let tokenizer: Tokenizer = read_json(&folder.join(TOKENIZER))?;
    let present = |name| Some(folder.join(name)).filter(|path| path.exists());
    let settings: TokenizerConfig = present(TOKENIZER_CONFIG).map(|it| read_json(&it)).transpose()?.unwrap_or_default();
    let template = present(TEMPLATE).map(|path| read_text(&path)).transpose()?;

    let mut metadata = tokenizer.algorithm(config.vocab_size)?;
    let (tokens, types) = tokenizer.vocabulary(config.vocab_size)?;
    let id = |role| Some(settings.token(role).and_then(|text| tokens.iter().position(|token| token == text))? as u32);
    let ends = match &config.eos_token_id {
        Some(Ids::One(id)) => std::slice::from_ref(id),
        Some(Ids::Several(ids)) => ids,
        None => &[],
    };
    let end = id("eos_token").or(ends.first().copied());
    let special = [
        ("tokenizer.ggml.bos_token_id", id("bos_token").or(config.bos_token_id)),
        ("tokenizer.ggml.eos_token_id", end),
        // A chat model often ends a turn with one token and a text with another.
        ("tokenizer.ggml.eot_token_id", ends.iter().copied().rfind(|other| Some(*other) != end)),
        ("tokenizer.ggml.unknown_token_id", id("unk_token")),
        ("tokenizer.ggml.padding_token_id", id("pad_token")),
    ];
    let special = special.into_iter().filter_map(|(key, id)| Some((key, id.filter(|id| *id < config.vocab_size)?)));
    metadata.extend(special.map(|(key, id)| (key, Value::U32(id))));

    let opens_specially = |step: &&Json| step["single"][0]["SpecialToken"].is_object();
    let adds_start = settings.0["add_bos_token"].as_bool();
    let adds_start = adds_start.unwrap_or_else(|| steps(&tokenizer.post_processor).iter().any(opens_specially));
    metadata.extend([
        ("tokenizer.ggml.add_bos_token", Value::Bool(adds_start)),
        ("tokenizer.ggml.tokens", Value::Texts(tokens)),
        ("tokenizer.ggml.token_type", Value::I32s(types)),
    ]);
    let template = template.or_else(|| settings.template().map(Into::into));
    metadata.extend(template.map(|text| ("tokenizer.chat_template", Value::Text(text))));
    Ok(metadata)
}

impl Tokenizer {
    fn algorithm(&self, size: u32) -> Result<Vec<(&'static str, Value)>> {
        let unknown =
            || unusable("its tokenizer is not one of GPT-2's, SmolLM's, Llama 2's, Llama 3's and Qwen2's kinds");
        let merges = self.model.merges.as_ref().ok_or_else(unknown)?.iter().map(|merge| match merge {
            Merge::Spaced(pair) => pair.clone(),
            Merge::Pair(left, right) => format!("{left} {right}"),
        });
        match recognise(&self.normalizer, &self.pre_tokenizer) {
            Some(Splitting::Bytes(pattern)) => Ok(vec![
                ("tokenizer.ggml.model", "gpt2".into()),
                ("tokenizer.ggml.pre", pattern.into()),
                ("tokenizer.ggml.merges", Value::Texts(merges.collect())),
            ]),
            Some(Splitting::Pieces { adds_space }) if self.model.byte_fallback => {
                // SentencePiece joins whichever pair gives the best score, so the earlier merge must score higher.
                let mut scores = vec![-1e9; size as usize];
                for (rank, pair) in merges.enumerate().rev() {
                    let joined = self.model.vocab.get(&pair.replacen(' ', "", 1));
                    if let Some(score) = joined.and_then(|id| scores.get_mut(*id as usize)) {
                        *score = -(rank as f32);
                    }
                }
                Ok(vec![
                    ("tokenizer.ggml.model", "llama".into()),
                    ("tokenizer.ggml.pre", "default".into()),
                    ("tokenizer.ggml.scores", Value::F32s(scores)),
                    ("tokenizer.ggml.add_space_prefix", Value::Bool(adds_space)),
                ])
            }
            _ => Err(unknown()),
        }
    }

    /// Each id's text and type. A model often has more rows than its tokenizer has tokens.
    fn vocabulary(&self, size: u32) -> Result<(Vec<String>, Vec<i32>)> {
        let is_byte = |text: &str| self.model.byte_fallback && text.len() == 6 && text.starts_with("<0x");
        let usual = self.model.vocab.iter().map(|(text, id)| (*id, text, if is_byte(text) { BYTE } else { NORMAL }));
        let added = self.added_tokens.iter().map(|Added { id, content, special }| {
            let kind = match special {
                _ if self.model.unk_token.as_ref() == Some(content) => UNKNOWN,
                true => CONTROL,
                false => USER_DEFINED,
            };
            (*id, content, kind)
        });
        let mut tokens = Vec::from_iter((0..size).map(|id| (format!("[PAD{id}]"), UNUSED)));
        for (id, text, kind) in usual.chain(added) {
            match tokens.get_mut(id as usize) {
                Some(token) => *token = (text.clone(), kind),
                // Some tokenizers list a padding token that the model never sees.
                None if kind == CONTROL => {}
                None => {
                    return Err(unusable(format_args!("its tokenizer has a token {id}, and the model only {size}")));
                }
            }
        }
        Ok(tokens.into_iter().unzip())
    }
}
