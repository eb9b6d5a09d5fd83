//! OpenAI's encodings, whose vocabularies are inside the program.

use std::collections::HashSet;

use tiktoken_rs::{CoreBPE, tokenizer::Tokenizer as Known};
use tolmach_core::{Error, ErrorCode, Result};

use crate::tokenizer::Tokenizer;

#[derive(Clone, Copy)]
pub(crate) struct Encoding {
    pub name: &'static str,
    load: fn() -> &'static CoreBPE,
}

const O200K: Encoding = Encoding { name: "o200k_base", load: tiktoken_rs::o200k_base_singleton };
const CL100K: Encoding = Encoding { name: "cl100k_base", load: tiktoken_rs::cl100k_base_singleton };
const P50K: Encoding = Encoding { name: "p50k_base", load: tiktoken_rs::p50k_base_singleton };
const R50K: Encoding = Encoding { name: "r50k_base", load: tiktoken_rs::r50k_base_singleton };

pub(crate) const ENCODINGS: [Encoding; 4] = [O200K, CL100K, P50K, R50K];

/// The encoding of an OpenAI model, also as a gateway names it (`openai/gpt-4`), and the newest for any other.
pub(crate) fn for_model(model: &str) -> Encoding {
    model.rsplit('/').next().and_then(known).unwrap_or(O200K)
}

/// The text of token ids that a client made for a model. LangChain takes `cl100k_base` for any name that tiktoken
/// doesn't know as it stands, and cuts long texts even within a character.
#[cfg(feature = "server")]
pub(crate) fn decode(model: Option<&str>, ids: &[u32]) -> Result<String> {
    let encoding = model.and_then(known).unwrap_or(CL100K);
    let bytes = (encoding.load)().decode_bytes(ids).map_err(|error| {
        Error::new(ErrorCode::InvalidRequest, format!("{} is not a token of {}", error.token, encoding.name))
    })?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn known(model: &str) -> Option<Encoding> {
    Some(match tiktoken_rs::tokenizer::get_tokenizer(model)? {
        Known::Cl100kBase => CL100K,
        Known::P50kBase | Known::P50kEdit => P50K,
        Known::R50kBase | Known::Gpt2 => R50K,
        _ => O200K,
    })
}

impl Tokenizer for Encoding {
    fn count(&self, text: &str) -> Result<u64> {
        // With no special token allowed, text that looks like one counts as text, as it does at the vendor.
        let count = (self.load)().count(text, &HashSet::new());
        let failed =
            |error| Error::new(ErrorCode::InvalidRequest, format!("{} can't split the text: {error}", self.name));
        count.map(|count| count as u64).map_err(failed)
    }
}
