//! An adapter with no vendor. It does every job offline, always alike, and can be scripted for tests.
//!
//! A token is a word.

mod media;
mod rerank;
mod script;
#[cfg(test)]
mod tests;
mod text;

use serde::Deserialize;
use tolmach_sdk::{
    Adapter, Auth, Config, Description, Events, Job, Model, Models, Options, Result, TextRequest, Tokens, export,
    http::Io,
};

use crate::script::{Fault, Reply, Step};

export!(Echo: text, models, speech, transcription, image, embedding, rerank, tokens);

const CAPABILITIES: [&str; 13] = [
    "streaming",
    "tools",
    "parallel-tools",
    "tool-choice",
    "image-input",
    "audio-input",
    "video-input",
    "document-input",
    "json-object",
    "json-schema",
    "reasoning",
    "prefill",
    "raw-prompt",
];

/// The adapter and its options.
#[derive(Debug, Default, Deserialize, Options)]
#[serde(default)]
pub struct Echo {
    /// A scripted reply for each of the assistant's turns. Past the last, it echoes again.
    #[option(schema = r#"{"type": "array", "items": {"type": "object"}}"#)]
    replies: Vec<Reply>,
    /// Whether the last reply goes on for ever instead.
    repeat: bool,
    /// Fails every call of every job before any content.
    #[option(schema = r#"{"type": "object"}"#)]
    error: Option<Fault>,
    /// The wait before anything.
    wait_ms: u64,
    /// The wait before each piece of content.
    delay_ms: u64,
    /// Whether to report usage.
    #[option(default = true)]
    usage: Option<bool>,
    /// The ids that it lists. It answers to any.
    models: Option<Vec<String>>,
    /// What it declares, in place of everything.
    capabilities: Option<Vec<String>>,
}

impl Adapter for Echo {
    const KIND: &str = "echo";

    fn describe(&self, _: &Config) -> Description {
        let description = Description::new(env!("CARGO_PKG_VERSION")).options::<Self>().auth(Auth::none());
        match &self.capabilities {
            Some(capabilities) => description.capabilities(capabilities.iter().map(String::as_str)),
            None => description.capabilities(CAPABILITIES),
        }
    }
}

impl Models for Echo {
    fn list_models(self, _: Config, io: &mut Io) -> Result<Vec<Model>> {
        self.begin(io)?;
        let ids = self.models.unwrap_or_else(|| vec![Self::KIND.into()]);
        Ok(ids.into_iter().map(|id| Model { id, ..Model::default() }).collect())
    }
}

impl Tokens for Echo {
    fn count_tokens(self, _: Config, request: TextRequest, io: &mut Io) -> Result<u64> {
        self.begin(io)?;
        Ok(text::prompt_tokens(&request))
    }
}

impl Echo {
    /// What every job starts with.
    fn begin(&self, io: &mut Io) -> Result<()> {
        script::sleep(io, self.wait_ms);
        self.error.as_ref().map_or(Ok(()), |fault| Err(fault.into()))
    }

    /// A job that takes one step at a time, so that each reaches the caller alone.
    fn play(self, model: Option<String>, steps: impl IntoIterator<Item = Step, IntoIter: 'static>) -> Job {
        let mut steps = steps.into_iter();
        let mut begun = false;
        Job::task(move |io: &mut Io, out: &mut Events| {
            if !std::mem::replace(&mut begun, true) {
                self.begin(io)?;
            }
            let Some(step) = steps.next() else { return out.done() };
            if step.is_content() {
                script::sleep(io, self.delay_ms);
            }
            if !matches!(step, Step::Fail(_)) {
                out.start(Some(model.as_deref().unwrap_or(Self::KIND)), None);
            }
            if matches!(step, Step::Usage(_)) && self.usage == Some(false) { Ok(()) } else { step.write(out) }
        })
    }
}

fn count_words(text: &str) -> u64 {
    text.split_whitespace().count() as u64
}
