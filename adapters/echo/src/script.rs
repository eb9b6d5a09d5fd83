//! What the options can script, and the steps that every job comes down to.

use std::time::Duration;

use serde::Deserialize;
use tolmach_sdk::{
    BlockKind, Error, ErrorCode, Events, FinishReason, Ranked, Result, Transcript, Usage, http::Io, json::RawValue,
};

/// One scripted turn, given in the order of its fields.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reply {
    pub reasoning: String,
    pub text: String,
    pub tool_calls: Vec<Call>,
    pub error: Option<Fault>,
    pub finish: Option<FinishReason>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    pub id: Option<String>,
    pub name: String,
    /// A string is taken as the raw text, so that broken arguments can be scripted.
    pub arguments: Option<Box<RawValue>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    code: ErrorCode,
    message: Option<String>,
    retry_after_ms: Option<u64>,
}

impl From<&Fault> for Error {
    fn from(fault: &Fault) -> Self {
        let mut error = Self::new(fault.code.clone(), fault.message.as_deref().unwrap_or("a scripted failure"));
        error.retry_after_ms = fault.retry_after_ms;
        error
    }
}

/// What one `next()` gives.
pub enum Step {
    Reasoning(String),
    Text(String),
    Call { id: String, name: String, arguments: String },
    Media { media_type: String, bytes: Vec<u8> },
    Transcript(Transcript),
    Vector(Vec<f32>),
    Ranking(Vec<Ranked>),
    Usage(Usage),
    Finish(FinishReason, Option<String>),
    Fail(Error),
}

impl Step {
    pub const STOP: Self = Self::Finish(FinishReason::Stop, None);

    pub fn is_content(&self) -> bool {
        !matches!(self, Self::Transcript(_) | Self::Usage(_) | Self::Finish(..) | Self::Fail(_))
    }

    pub fn write(self, out: &mut Events) -> Result<()> {
        match self {
            Self::Reasoning(text) => out.reasoning(&text),
            Self::Text(text) => out.text(&text),
            Self::Call { id, name, arguments } => out.block(BlockKind::tool_call(Some(&id), &name), &arguments, None),
            Self::Media { media_type, bytes } => out.media(&media_type, bytes, None),
            Self::Transcript(transcript) => out.transcript(transcript),
            Self::Vector(values) => out.embedding(values),
            Self::Ranking(ranking) => out.ranking(&ranking),
            Self::Usage(usage) => out.usage(usage),
            Self::Finish(reason, stop_sequence) => out.finish(reason, None).stop_sequence = stop_sequence,
            Self::Fail(error) => return Err(error),
        }
        Ok(())
    }
}

/// The first words of a text, each with the space that follows it, and how many there are.
pub fn words(text: String, max_words: u64) -> (impl Iterator<Item = String>, u64) {
    let count = crate::count_words(&text).min(max_words);
    let mut at = 0;
    let next = move || {
        let rest = text.get(at..).filter(|rest| !rest.is_empty())?;
        let after = rest.trim_start().trim_start_matches(|c: char| !c.is_whitespace()).trim_start();
        let word = &rest[..rest.len() - after.len()];
        at += word.len();
        Some(word.into())
    };
    (std::iter::from_fn(next).take(max_words.try_into().unwrap_or(usize::MAX)), count)
}

pub fn sleep(io: &mut Io, milliseconds: u64) {
    if milliseconds > 0 {
        io.sleep(Duration::from_millis(milliseconds));
    }
}
