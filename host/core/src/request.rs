//! A request for text.

use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::{Body, Custom, Extra, Json, Message, Tool, ToolChoice, ToolKind, ToolOutput};

crate::with_sampling! {
    #[each(serde(skip_serializing_if = "Option::is_none"))]
    /// A request for text. What is left unset is not sent, so the vendor's default applies.
    ///
    /// ```
    /// # use tolmach_core::Request;
    /// let request = Request { temperature: Some(0.2), ..Request::prompt("Why is the sky blue?") };
    /// ```
    ///
    /// It serialises as an object, and is read from one with any of these fields. There a message may have `content` in
    /// place of one part of text.
    #[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
    #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
    #[serde(default, deny_unknown_fields)]
    pub struct Request {
        /// The model; the provider's default if absent.
        pub model: Option<String>,
        /// The conversation so far.
        #[serde(deserialize_with = "crate::written::messages")]
        #[cfg_attr(feature = "schema", schemars(with = "Vec<crate::schema::RequestMessage>"))]
        pub messages: Vec<Message>,
        /// Text to continue with no chat template, in place of messages.
        pub raw_prompt: Option<String>,
        /// Text that is to follow what the model writes after the raw prompt, to fill in the middle.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub suffix: Option<String>,
        /// The start of the answer. The events hold only what follows it.
        pub prefill: Option<String>,
        /// What the model may call.
        pub tools: Vec<Tool>,
        /// Whether it must.
        pub tool_choice: Option<ToolChoice>,
        /// Whether it may call several tools in one turn.
        pub parallel_tool_calls: Option<bool>,
        /// The most tokens in the answer, reasoning included.
        pub max_output_tokens: Option<u32>,
        /// The sampling temperature.
        pub temperature: Option<f64>,
        /// The share of probability to sample from.
        pub top_p: Option<f64>,
        /// Texts that end the answer.
        pub stop: Vec<String>,
        /// The seed for sampling.
        pub seed: Option<i64>,
        /// The form of the answer; free text if absent.
        pub response_format: Option<ResponseFormat>,
        /// `none`, `minimal`, `low`, `medium`, `high`, `xhigh`, `max`, or a vendor's own word.
        pub reasoning_effort: Option<String>,
        /// The most tokens to spend on reasoning.
        pub reasoning_budget: Option<u32>,
        /// Whether to ask the vendor for a stream, which is the default. The caller gets events either way.
        #[default(true)]
        pub stream: bool,
        /// Vendors' own settings, by provider type.
        pub extra: Extra,
    }
}

impl Request {
    /// Asks for the next turn of a conversation.
    pub fn new(messages: impl Into<Vec<Message>>) -> Self {
        Self { messages: messages.into(), ..Self::default() }
    }

    /// Asks one question.
    pub fn prompt(text: impl Into<String>) -> Self {
        Self::new([Message::user(text.into())])
    }

    /// The same request, for this model.
    #[must_use]
    pub fn model(self, model: impl Into<String>) -> Self {
        Self { model: Some(model.into()), ..self }
    }

    /// Every text that the model will read, for counting tokens.
    pub fn texts(&self) -> Vec<&str> {
        let around = [&self.raw_prompt, &self.suffix, &self.prefill];
        let mut texts: Vec<&str> = around.into_iter().filter_map(Option::as_deref).collect();
        for part in self.messages.iter().flat_map(|message| &message.parts) {
            match &part.body {
                Body::Text(text) | Body::Reasoning(text) => texts.push(text),
                Body::ToolCall(call) => texts.extend([call.name.as_str(), &call.arguments]),
                Body::ToolResult(result) => texts.extend(result.output.iter().filter_map(|output| match output {
                    ToolOutput::Text(text) => Some(text.as_str()),
                    ToolOutput::Media(_) | ToolOutput::Custom(_) => None,
                })),
                Body::Media(_) | Body::Custom(_) => {}
            }
        }
        for tool in &self.tools {
            if let ToolKind::Function(function) = &tool.kind {
                let description = function.description.as_deref().unwrap_or_default();
                texts.extend([&function.name, description, function.parameters.as_str()]);
            }
        }
        texts
    }

    /// A guess at the input tokens that needs no tokenizer: one for every four bytes of text.
    pub fn rough_tokens(&self) -> u64 {
        self.texts().iter().map(|text| text.len() as u64).sum::<u64>().div_ceil(4)
    }
}

/// The form of an answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ResponseFormat {
    /// Any JSON object.
    JsonObject,
    /// JSON that fits a schema.
    JsonSchema(Schema),
    /// A vendor's own, such as a grammar.
    Custom(Custom),
}

/// A named JSON Schema.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Schema {
    /// A name for the model to read.
    pub name: String,
    /// What the answer is for.
    pub description: Option<String>,
    /// The schema.
    pub schema: Json,
    /// Whether the vendor must enforce it.
    pub strict: Option<bool>,
}
