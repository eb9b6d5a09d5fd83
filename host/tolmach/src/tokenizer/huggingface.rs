//! Hugging Face's `tokenizer.json`.

use std::{path::PathBuf, sync::OnceLock};

use tokenizers::{EncodeOptions, Override};
use tolmach_core::{Error, ErrorCode, Result};

use crate::tokenizer::Tokenizer;

/// The tokenizer in a Hugging Face `tokenizer.json`, which is read when it is first used.
pub struct TokenizerFile {
    path: PathBuf,
    loaded: OnceLock<tokenizers::Tokenizer>,
}

impl TokenizerFile {
    /// The tokenizer in this file.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), loaded: OnceLock::new() }
    }

    fn load(&self) -> Result<&tokenizers::Tokenizer> {
        if let Some(loaded) = self.loaded.get() {
            return Ok(loaded);
        }
        let loaded = tokenizers::from_file(&self.path).map_err(|error| {
            Error::new(ErrorCode::InvalidConfig, format!("can't load the tokenizer {}: {error}", self.path.display()))
        })?;
        Ok(self.loaded.get_or_init(|| loaded))
    }
}

impl Tokenizer for TokenizerFile {
    fn count(&self, text: &str) -> Result<u64> {
        // Many files pad or cut to their model's window, which would change the count.
        let mut options = EncodeOptions::default();
        options.add_special_tokens = false;
        options.padding = Override::Off;
        options.truncation = Override::Off;
        let encodings = self.load()?.encode(text, &options).wait().map_err(|error| {
            Error::new(ErrorCode::InvalidRequest, format!("{} can't split the text: {error}", self.path.display()))
        })?;
        Ok(encodings.iter().map(|encoding| encoding.ids().len() as u64).sum())
    }
}
