//! What a provider reports while it works.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{
    Attempt, Citation, Custom, Error, Extra, ExtraOf, Logprob, Ranked, RelayedHead, Replay, Usage, Word,
    media::base64_text,
};

/// One step of an answer.
///
/// [`Started`](Self::Started) comes once, before any content. Blocks are numbered from 0 in the order in which they
/// start, several may be open at once, and all have ended before [`Done`](Self::Done). Exactly one `Done` or
/// [`Error`](Self::Error) comes, and it comes last.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// The vendor has begun to answer.
    Started(Box<Started>),
    /// The vendor has queued a job, so the call will not be tried again.
    Accepted {
        /// The vendor's id for it.
        job_id: String,
    },
    /// A sign of life from a long job.
    Progress(Progress),
    /// A part of the answer begins.
    BlockStart {
        /// Its number.
        index: u32,
        /// What it holds.
        kind: BlockKind,
    },
    /// More of a text block.
    Text {
        /// The block.
        index: u32,
        /// What to append.
        text: String,
    },
    /// More of a reasoning block.
    Reasoning {
        /// The block.
        index: u32,
        /// What to append.
        text: String,
    },
    /// More of a tool call's arguments.
    Arguments {
        /// The block.
        index: u32,
        /// What to append.
        text: String,
    },
    /// More of a media block.
    Bytes {
        /// The block.
        index: u32,
        /// What to append.
        #[serde(serialize_with = "base64_text::serialize")]
        #[cfg_attr(feature = "schema", schemars(with = "crate::schema::Base64"))]
        bytes: Bytes,
    },
    /// A part of the answer is complete.
    BlockEnd(Box<BlockEnd>),
    /// What a transcription gives besides its text.
    Transcript(Transcript),
    /// The vector of the next input.
    Embedding {
        /// Its numbers.
        values: Vec<f32>,
    },
    /// The documents of a rerank request.
    Ranking {
        /// The best first, and no more than `top_n`.
        results: Vec<Ranked>,
    },
    /// The totals so far.
    Usage(Box<Usage>),
    /// The log probabilities of the next tokens. They come before the text that they spell.
    Logprobs {
        /// In order.
        tokens: Vec<Logprob>,
    },
    /// What else the vendor said with the event before this one.
    Extra {
        /// What kind of event that is.
        of: ExtraOf,
        /// The values.
        extra: Extra,
    },
    /// Something was not done as asked.
    Warning(Warning),
    /// Something of one vendor's.
    Custom(Custom),
    /// The vendor answers on the client's own wire, so the bytes of the one media block are the body for the client. It
    /// comes only from [`Provider::relay`](crate::Provider::relay).
    Relayed(RelayedHead),
    /// The answer is complete.
    Done(Box<Done>),
    /// The call failed. What came before is only part of an answer.
    Error(Error),
}

impl Event {
    /// The end of an answer, with no attempts listed.
    pub fn done(finish: impl Into<Finish>) -> Self {
        Self::Done(Box::new(Done { finish: finish.into(), attempts: Vec::new() }))
    }

    /// The end of a block that has no citations and no replay.
    pub fn block_end(index: u32) -> Self {
        Self::BlockEnd(Box::new(BlockEnd { index, ..BlockEnd::default() }))
    }

    /// Whether nothing follows it.
    pub fn is_terminal(&self) -> bool {
        matches!(self, Self::Done(_) | Self::Error(_))
    }

    /// Whether it holds some of the answer, so that starting again would repeat something.
    ///
    /// The start of a text or reasoning block holds none: vendors send it long before the first word.
    pub fn is_content(&self) -> bool {
        match self {
            Self::BlockStart { kind, .. } => !matches!(kind, BlockKind::Text | BlockKind::Reasoning),
            Self::Text { text, .. } | Self::Reasoning { text, .. } | Self::Arguments { text, .. } => !text.is_empty(),
            Self::Bytes { .. } | Self::Transcript(_) | Self::Embedding { .. } | Self::Ranking { .. } => true,
            _ => false,
        }
    }
}

/// Who is answering.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Started {
    /// The provider's name.
    pub provider: String,
    /// The model, as the vendor names it or else as it was asked for.
    pub model: Option<String>,
    /// The vendor's id for the answer.
    pub id: Option<String>,
    /// What else the vendor said.
    #[serde(default, skip_serializing_if = "Extra::is_empty")]
    pub extra: Extra,
}

/// How far a long job has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Progress {
    /// From 0 to 1.
    pub fraction: Option<f64>,
    /// Such as the place in a queue.
    pub message: Option<String>,
}

/// What a block holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BlockKind {
    /// Text.
    Text,
    /// The model's thinking.
    Reasoning,
    /// A tool that the model wants run.
    ToolCall {
        /// The vendor's id for the call, or a unique one if it gave none.
        id: String,
        /// The tool.
        name: String,
    },
    /// An image or a sound.
    Media {
        /// Such as `audio/mpeg`.
        media_type: String,
        /// Where to fetch it, if its bytes don't follow.
        url: Option<String>,
    },
    /// Something of one vendor's, such as a tool that it ran itself.
    Custom(Custom),
}

/// What is known of a block only when it ends.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct BlockEnd {
    /// The block.
    pub index: u32,
    /// The sources behind it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub citations: Vec<Citation>,
    /// What the vendor wants back with it in later turns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay: Option<Replay>,
    /// What else the vendor said.
    #[serde(default, skip_serializing_if = "Extra::is_empty")]
    pub extra: Extra,
}

/// What a transcription gives besides its text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Transcript {
    /// The language, as the vendor names it.
    pub language: Option<String>,
    /// Stretches of speech with their times.
    pub segments: Vec<Segment>,
    /// Each word with its times.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub words: Vec<Word>,
}

/// A stretch of a recording.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Segment {
    /// When it begins.
    pub start_seconds: f64,
    /// When it ends.
    pub end_seconds: f64,
    /// What is said.
    pub text: String,
    /// Who says it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speaker: Option<String>,
}

/// Something was not done as asked, though the answer means the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Warning {
    /// `ignored-setting`, `changed-setting`, `dropped-history`, or an adapter's own word.
    pub code: String,
    /// What happened.
    pub message: String,
}

impl Warning {
    /// A warning.
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into() }
    }
}

/// The end of a complete answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Done {
    /// Why it ended.
    pub finish: Finish,
    /// Every attempt that was made, in order.
    pub attempts: Vec<Attempt>,
}

/// Why an answer ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Finish {
    /// The reason, in the same words for every vendor.
    pub reason: FinishReason,
    /// The vendor's own word.
    pub vendor: Option<String>,
    /// The stop sequence that ended it, if the vendor says which.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_sequence: Option<String>,
    /// What else the vendor said.
    #[serde(default, skip_serializing_if = "Extra::is_empty")]
    pub extra: Extra,
}

impl From<FinishReason> for Finish {
    fn from(reason: FinishReason) -> Self {
        Self { reason, ..Self::default() }
    }
}

/// Why an answer ended, in the same words for every vendor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FinishReason {
    /// The model had finished, or wrote a stop sequence.
    #[default]
    Stop,
    /// It reached a limit on tokens.
    Length,
    /// It waits for the results of tools.
    ToolCalls,
    /// It refused, or a filter cut it short.
    ContentFilter,
    /// It goes on if the answer is sent back.
    Paused,
    /// See the vendor's word.
    Other,
}
