//! Counts tokens locally for providers that can't.
//!
//! No vocabulary is read until it is first used.

mod huggingface;
pub(crate) mod pieces;
mod tiktoken;

use std::sync::Arc;

pub use huggingface::TokenizerFile;
#[cfg(feature = "server")]
pub(crate) use tiktoken::decode;
use tolmach_core::{Registration, Registry, Request, Result, TokenCount};

/// What a chat template adds to each message, and before the answer. These are OpenAI's; others differ by a few.
const TOKENS_PER_MESSAGE: u64 = 4;
const TOKENS_PER_ANSWER: u64 = 3;

/// Something that counts the tokens in a text. Any `Fn(&str) -> u64` is one.
pub trait Tokenizer: Send + Sync {
    /// The tokens in a text, with no special ones added. It may block.
    fn count(&self, text: &str) -> Result<u64>;

    /// Estimates a request's input tokens. Only the vendor knows its chat template and what media costs.
    ///
    /// A long text is counted in pieces of 16 KiB, cut between words where it has any.
    fn estimate(&self, request: &Request) -> Result<TokenCount> {
        let texts = request
            .texts()
            .into_iter()
            .map(|text| pieces::count(text, |piece| self.count(piece)))
            .sum::<Result<u64>>()?;
        let messages = request.messages.len() as u64;
        let template = if messages == 0 { 0 } else { messages * TOKENS_PER_MESSAGE + TOKENS_PER_ANSWER };
        Ok(TokenCount { tokens: texts.saturating_add(template), estimated: true })
    }
}

impl<F: Fn(&str) -> u64 + Send + Sync> Tokenizer for F {
    fn count(&self, text: &str) -> Result<u64> {
        Ok(self(text))
    }
}

/// Tokenizers by name. It starts with tiktoken's encodings, such as `o200k_base`. Clones share one set.
#[derive(Clone)]
pub struct Tokenizers(Registry<dyn Tokenizer>);

impl Default for Tokenizers {
    fn default() -> Self {
        let tokenizers = Self(Registry::default());
        for encoding in tiktoken::ENCODINGS {
            tokenizers.register(encoding.name, encoding).keep();
        }
        tokenizers
    }
}

impl Tokenizers {
    /// Adds a tokenizer until the handle is dropped. One that has a model's name is used for that model.
    pub fn register(&self, name: impl Into<String>, tokenizer: impl Tokenizer + 'static) -> Registration {
        self.0.register(name, Arc::new(tokenizer))
    }

    /// The tokenizer of this name, or the one in this file if the name ends in `.json`.
    pub fn get(&self, name: &str) -> Option<Arc<dyn Tokenizer>> {
        let file = || name.ends_with(".json").then(|| Arc::new(TokenizerFile::new(name)) as _);
        self.0.get(name).ok().or_else(file)
    }

    /// The best guess for a model: the tokenizer of its name, else its tiktoken encoding, else `o200k_base`.
    pub fn for_model(&self, model: Option<&str>) -> Arc<dyn Tokenizer> {
        let model = model.unwrap_or_default();
        let encoding = tiktoken::for_model(model);
        self.0.get(model).or_else(|_| self.0.get(encoding.name)).unwrap_or_else(|_| Arc::new(encoding))
    }

    /// Every name, in alphabetical order.
    pub fn names(&self) -> Vec<String> {
        self.0.kinds()
    }
}

#[cfg(test)]
mod tests {
    use tolmach_core::Message;

    use super::*;

    #[test]
    fn a_model_gets_its_own_encoding() {
        let count = |model| Tokenizers::default().for_model(model).count("お誕生日おめでとう").unwrap();
        assert_eq!(count(Some("gpt-4")), 9);
        assert_eq!(count(Some("openai/gpt-4")), 9);
        assert_eq!(count(Some("gpt-4o")), 8);
        assert_eq!(count(None), 8);
    }

    #[test]
    #[cfg(feature = "server")]
    fn token_ids_are_decoded_as_langchain_encodes_them() {
        for model in [Some("text-embedding-3-small"), Some("p/gpt-4o"), Some("embed"), None] {
            assert_eq!(decode(model, &[15339, 1917]).unwrap(), "hello world");
        }
        assert_eq!(decode(Some("gpt-4o"), &[24912, 2375]).unwrap(), "hello world");
        assert_eq!(decode(None, &[15339, 76460]).unwrap(), "hello\u{fffd}");
        assert_eq!(decode(None, &[9_999_999]).unwrap_err().message, "9999999 is not a token of cl100k_base");
    }

    #[test]
    fn a_registered_tokenizer_serves_its_model_until_it_is_removed() {
        let tokenizers = Tokenizers::default();
        let registration = tokenizers.register("acme-1", |text: &str| text.len() as u64);
        let request = Request::new([Message::system("ab"), Message::user("cde")]);
        let count = tokenizers.for_model(Some("acme-1")).estimate(&request).unwrap();
        assert_eq!(count, TokenCount { tokens: 5 + 2 * 4 + 3, estimated: true });
        registration.unregister();
        assert!(tokenizers.get("acme-1").is_none());
    }

    #[test]
    fn a_raw_prompt_has_no_template() {
        let request = Request { raw_prompt: Some("abc".into()), ..Request::default() };
        assert_eq!((|text: &str| text.len() as u64).estimate(&request).unwrap().tokens, 3);
    }
}
