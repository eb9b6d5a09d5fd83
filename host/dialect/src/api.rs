//! The operations that clients can ask for.

use tolmach_core::{
    Endpoint, Feature, JobKind, Result,
    capability::{
        AUDIO_INPUT, DOCUMENT_INPUT, IMAGE_INPUT, IMAGE_MASK, JSON_OBJECT, JSON_SCHEMA, PREFILL, TOOL_CHOICE, TOOLS,
        VIDEO_INPUT,
    },
};

use crate::{Dialect, gemini::Framing};

/// One operation of a dialect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each has its vendor's name")]
pub enum Api {
    ChatCompletions,
    Completions,
    Responses,
    ResponsesInputTokens,
    ResponsesCompact,
    Embeddings,
    Rerank,
    RerankV2,
    Speech,
    Transcriptions,
    Images,
    ImageEdits,
    Messages,
    MessagesCountTokens,
    GenerateContent,
    StreamGenerateContent(Framing),
    CountTokens,
    EmbedContent,
    BatchEmbedContents,
}

const CHAT_NEEDS: &[&str] = &[TOOLS, TOOL_CHOICE, JSON_OBJECT, JSON_SCHEMA, IMAGE_INPUT, DOCUMENT_INPUT, AUDIO_INPUT];
const RESPONSES_NEEDS: &[&str] = &[TOOLS, TOOL_CHOICE, JSON_OBJECT, JSON_SCHEMA, IMAGE_INPUT, DOCUMENT_INPUT];
const MESSAGES_NEEDS: &[&str] = &[TOOLS, TOOL_CHOICE, JSON_SCHEMA, IMAGE_INPUT, DOCUMENT_INPUT, PREFILL];
const GEMINI_NEEDS: &[&str] =
    &[TOOLS, TOOL_CHOICE, JSON_OBJECT, JSON_SCHEMA, IMAGE_INPUT, DOCUMENT_INPUT, AUDIO_INPUT, VIDEO_INPUT];

macro_rules! endpoint {
    ($name:literal, $job:ident, $may_need:expr) => {
        &Endpoint { name: $name, job: JobKind::$job, may_need: $may_need }
    };
}

impl Api {
    /// The dialect that it belongs to.
    pub fn dialect(self) -> Dialect {
        match self {
            Self::Messages | Self::MessagesCountTokens => Dialect::Anthropic,
            Self::GenerateContent
            | Self::StreamGenerateContent(_)
            | Self::CountTokens
            | Self::EmbedContent
            | Self::BatchEmbedContents => Dialect::Gemini,
            _ => Dialect::OpenAi,
        }
    }

    /// Fails if its dialect or its job was left out of an edge build.
    pub fn require(self) -> Result<()> {
        let dialect = match (self, self.dialect()) {
            (Self::Responses | Self::ResponsesInputTokens | Self::ResponsesCompact, _) => Feature::Responses,
            (Self::Completions, _) => Feature::Completions,
            (_, Dialect::OpenAi) => Feature::OpenAi,
            (_, Dialect::Anthropic) => Feature::Anthropic,
            (_, Dialect::Gemini) => Feature::Gemini,
        };
        dialect.require()?;
        Feature::require_job(self.endpoint().job)
    }

    /// What providers know it as. Adapters declare these names, so they never change.
    pub fn endpoint(self) -> &'static Endpoint {
        match self {
            Self::ChatCompletions => endpoint!("openai/chat-completions", Text, CHAT_NEEDS),
            Self::Completions => endpoint!("openai/completions", Text, &[]),
            Self::Responses => endpoint!("openai/responses", Text, RESPONSES_NEEDS),
            Self::ResponsesInputTokens => endpoint!("openai/responses-input-tokens", Tokens, &[]),
            Self::ResponsesCompact => endpoint!("openai/responses-compact", Text, RESPONSES_NEEDS),
            Self::Embeddings => endpoint!("openai/embeddings", Embedding, &[]),
            Self::Rerank => endpoint!("cohere/rerank", Rerank, &[]),
            Self::RerankV2 => endpoint!("cohere/rerank-v2", Rerank, &[]),
            Self::Speech => endpoint!("openai/speech", Speech, &[]),
            Self::Transcriptions => endpoint!("openai/transcriptions", Transcription, &[]),
            Self::Images => endpoint!("openai/image-generations", Image, &[]),
            Self::ImageEdits => endpoint!("openai/image-edits", Image, &[IMAGE_MASK]),
            Self::Messages => endpoint!("anthropic/messages", Text, MESSAGES_NEEDS),
            Self::MessagesCountTokens => endpoint!("anthropic/count-tokens", Tokens, &[]),
            Self::GenerateContent => endpoint!("gemini/generate-content", Text, GEMINI_NEEDS),
            Self::StreamGenerateContent(_) => endpoint!("gemini/stream-generate-content", Text, GEMINI_NEEDS),
            Self::CountTokens => endpoint!("gemini/count-tokens", Tokens, &[]),
            Self::EmbedContent => endpoint!("gemini/embed-content", Embedding, &[]),
            Self::BatchEmbedContents => endpoint!("gemini/batch-embed-contents", Embedding, &[]),
        }
    }

    /// The request headers that are part of its protocol, by their lower-case names.
    pub fn headers(self) -> &'static [&'static str] {
        match self {
            Self::Messages | Self::MessagesCountTokens => &["anthropic-version", "anthropic-beta"],
            Self::Responses | Self::ResponsesCompact => &["openai-beta", "x-codex-turn-state"],
            _ => &[],
        }
    }
}
