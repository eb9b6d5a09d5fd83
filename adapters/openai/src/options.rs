//! How a server differs from OpenAI's own. A preset is a few of these.

use std::{collections::BTreeMap, num::NonZeroUsize};

use serde::Deserialize;
use tolmach_sdk::{CallIds, ModelFacts, Options, json::RawValue};

/// What a server is taken to have unless `lacks` says otherwise.
pub const CAPABILITIES: [&str; 16] = [
    "streaming",
    "tools",
    "parallel-tools",
    "tool-choice",
    "image-input",
    "audio-input",
    "document-input",
    "json-object",
    "json-schema",
    "reasoning",
    "presence-penalty",
    "frequency-penalty",
    "logit-bias",
    "logprobs",
    "word-timestamps",
    "image-mask",
];

/// What a server has only if `has` says so.
pub const SAMPLERS: [&str; 3] = ["top-k", "min-p", "repetition-penalty"];

/// The adapter and its options. Every default is OpenAI's own behaviour.
#[derive(Debug, Default, Deserialize, Options)]
#[serde(default)]
pub struct OpenAi {
    /// The jobs that the server has. All but `rerank` by default.
    pub(crate) jobs: Option<Vec<String>>,
    /// Capabilities that the server doesn't have.
    pub(crate) lacks: Vec<String>,
    /// Samplers that the server has and OpenAI's doesn't.
    pub(crate) has: Vec<String>,
    /// Tuning values that the server rejects. They are left out with a warning.
    pub(crate) ignore: Vec<String>,
    /// The `OpenAI-Organization` header.
    pub(crate) organization: Option<String>,
    /// The `OpenAI-Project` header.
    pub(crate) project: Option<String>,
    /// For Azure's dated API.
    pub(crate) api_version: Option<String>,
    /// Fields for every chat request. A request's own `extra` wins over them.
    #[option(schema = r#"{"type": "object"}"#)]
    pub(crate) body: Option<Box<RawValue>>,
    /// The field for the output limit. Older servers know only `max_tokens`.
    #[option(default = "max_completion_tokens")]
    pub(crate) max_tokens_field: Option<String>,
    /// The field for the seed.
    #[option(default = "seed")]
    pub(crate) seed_field: Option<String>,
    /// The server's name for `repetition_penalty`.
    #[option(default = "repetition_penalty")]
    pub(crate) repetition_penalty_field: Option<String>,
    /// Whether to ask for usage with `stream_options`.
    #[option(default = true)]
    pub(crate) stream_usage: Option<bool>,
    /// The ids of tool calls that the server takes.
    pub(crate) call_ids: IdRule,
    /// Whether `tool_choice` can name a tool. If not, that tool is sent alone and required.
    #[option(default = true)]
    pub(crate) named_tool_choice: Option<bool>,
    /// Whether the assistant must speak between tool results and the user's next words.
    pub(crate) acknowledge_results: bool,
    /// Whether the model takes a later system message, or needs it as the user's text. By default its facts tell.
    pub(crate) inline_system: Option<bool>,
    /// Whether a `<think>` section that opens an answer is reasoning.
    #[option(default = true)]
    pub(crate) think_tags: Option<bool>,
    /// How reasoning is switched and tuned.
    pub(crate) reasoning: ReasoningControl,
    /// The field for the reasoning budget. With none, a budget gives a warning.
    pub(crate) reasoning_budget_field: Option<String>,
    /// The server's word for each effort that it doesn't know.
    pub(crate) efforts: BTreeMap<String, String>,
    /// Whether earlier turns' reasoning is sent back.
    pub(crate) reasoning_replay: ReasoningReplay,
    /// How a last message from the assistant is marked as one to continue.
    pub(crate) prefill: Option<Prefill>,
    /// Where a request with a prefill goes, if not to the usual path.
    pub(crate) prefill_path: Option<String>,
    /// When an answer starts by repeating the prefill.
    pub(crate) prefill_echoed: Echoed,
    /// Whether content parts take `cache_control`.
    pub(crate) cache_hints: bool,
    /// Whether the server takes `video_url` parts.
    pub(crate) video_input: bool,
    /// The content part that carries a document.
    pub(crate) documents: Documents,
    /// The subset of JSON Schema that the server takes.
    pub(crate) schemas: Schemas,
    /// The voice for requests that name none.
    #[option(default = "alloy")]
    pub(crate) voice: Option<String>,
    /// How a picture's size is given.
    pub(crate) image_size: ImageSize,
    /// Whether an edit is JSON with the pictures as URLs, and not a form.
    pub(crate) json_edits: bool,
    /// The most inputs in one embedding request.
    #[option(default = 2048)]
    pub(crate) embedding_batch: Option<NonZeroUsize>,
    /// Whether to ask for vectors as numbers, from a server with no base64.
    pub(crate) embedding_floats: bool,
    /// The field for the length of a vector.
    #[option(default = "dimensions")]
    pub(crate) dimensions_field: Option<String>,
}

impl OpenAi {
    pub(crate) fn repetition_penalty_field(&self) -> &str {
        self.repetition_penalty_field.as_deref().unwrap_or("repetition_penalty")
    }

    /// The field for the output limit, where the options or the model's facts name one.
    pub(crate) fn limit_field(&self, facts: &ModelFacts) -> Option<String> {
        self.max_tokens_field.clone().or_else(|| facts.switch("max_tokens_field"))
    }
}

/// The tool-call ids that the server accepts.
#[derive(Clone, Copy, Debug, Default, Deserialize, Options)]
#[serde(rename_all = "snake_case")]
pub enum IdRule {
    /// At most 40 characters.
    #[default]
    Short,
    /// Exactly nine letters and digits.
    Nine,
    Any,
}

/// How reasoning is switched and tuned.
#[derive(Clone, Copy, Debug, Default, Deserialize, Options)]
#[serde(rename_all = "snake_case")]
pub enum ReasoningControl {
    /// `reasoning_effort`.
    #[default]
    Effort,
    /// `thinking: {type}`, and `reasoning_effort` while it is on.
    Thinking,
    /// `enable_thinking`, with no effort.
    EnableThinking,
    /// `reasoning: {effort, max_tokens}`.
    Object,
}

/// Whether earlier turns' reasoning is sent back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Options)]
#[serde(rename_all = "snake_case")]
pub enum ReasoningReplay {
    /// The server's own, in the form in which it came.
    #[default]
    Own,
    /// Also `reasoning_content` on every turn that called tools, whoever wrote it.
    Required,
    Never,
}

/// How a last message from the assistant is marked as one to continue.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Options)]
#[serde(rename_all = "snake_case")]
pub enum Prefill {
    /// It needs no mark.
    Plain,
    /// `prefix: true` on the message.
    Prefix,
    /// `partial: true` on the message.
    Partial,
    /// `continue_final_message: true` on the request.
    Continue,
}

/// When an answer starts by repeating the prefill.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Options)]
#[serde(rename_all = "snake_case")]
pub enum Echoed {
    #[default]
    Never,
    /// Only when it is not streamed.
    Whole,
    Always,
}

/// The content part that carries a document.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Options)]
#[serde(rename_all = "snake_case")]
pub enum Documents {
    /// `file`, with bytes.
    #[default]
    File,
    /// `file`, with bytes or a URL.
    FileOrUrl,
    /// `document_url`.
    DocumentUrl,
}

/// The subset of JSON Schema that the server takes.
#[derive(Clone, Copy, Debug, Default, Deserialize, Options)]
#[serde(rename_all = "snake_case")]
pub enum Schemas {
    #[default]
    Openai,
    Llamacpp,
    /// None for an answer, but there is a JSON mode.
    JsonMode,
    Full,
}

impl Schemas {
    /// The word that has the host fit schemas to this subset.
    pub fn capability(self) -> &'static str {
        match self {
            Self::Openai => "schemas/openai",
            Self::Llamacpp => "schemas/llamacpp",
            Self::JsonMode => "schemas/json-mode",
            Self::Full => "schemas/full",
        }
    }
}

/// How a picture's size is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Options)]
#[serde(rename_all = "snake_case")]
pub enum ImageSize {
    /// `size`.
    #[default]
    Size,
    /// `width` and `height`.
    Sides,
    /// The nearest `aspect_ratio`, and `resolution` for a large picture.
    AspectRatio,
}

impl From<IdRule> for CallIds {
    fn from(rule: IdRule) -> Self {
        match rule {
            IdRule::Short => Self { max_length: 40, ..Self::ANY },
            IdRule::Nine => Self { min_length: 9, max_length: 9, punctuation: Some(""), unique: false },
            IdRule::Any => Self::ANY,
        }
    }
}
