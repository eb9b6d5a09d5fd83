//! The data model, as an adapter receives it. Text is moved, not copied.

// A new kind in the data model then fails the lint here, and not a call.
#![deny(clippy::wildcard_enum_match_arm)]

use tolmach_core as model;

use super::wit::{self, content, requests};

fn each<From: Into<To>, To>(items: Vec<From>) -> Vec<To> {
    items.into_iter().map(Into::into).collect()
}

fn extra(extra: model::Extra) -> wit::Extra {
    extra.into_iter().map(|(key, value)| (key, value.into())).collect()
}

fn cache(hint: Option<model::CacheHint>) -> Option<content::CacheHint> {
    hint.map(|hint| content::CacheHint { ttl_seconds: hint.ttl_seconds })
}

impl From<model::Custom> for wit::Custom {
    fn from(custom: model::Custom) -> Self {
        Self { kind: custom.kind, data: custom.data.into() }
    }
}

impl From<model::Media> for content::Media {
    fn from(media: model::Media) -> Self {
        let source = match media.source {
            model::MediaSource::Bytes(bytes) => content::MediaSource::Bytes(bytes.into()),
            model::MediaSource::Url(url) => content::MediaSource::Url(url),
            model::MediaSource::Custom(custom) => content::MediaSource::Custom(custom.into()),
            _ => unreachable!("every `MediaSource` has a form in the contract"),
        };
        Self { media_type: media.media_type, source, name: media.name, extra: extra(media.extra) }
    }
}

impl From<model::ToolOutput> for content::ToolOutput {
    fn from(output: model::ToolOutput) -> Self {
        match output {
            model::ToolOutput::Text(text) => Self::Text(text),
            model::ToolOutput::Media(media) => Self::Media(media.into()),
            model::ToolOutput::Custom(custom) => Self::Custom(custom.into()),
            _ => unreachable!("every `ToolOutput` has a form in the contract"),
        }
    }
}

impl From<model::Body> for content::Body {
    fn from(body: model::Body) -> Self {
        match body {
            model::Body::Text(text) => Self::Text(text),
            model::Body::Media(media) => Self::Media((*media).into()),
            model::Body::Reasoning(text) => Self::Reasoning(text),
            model::Body::ToolCall(model::ToolCall { id, name, arguments }) => {
                Self::ToolCall(content::ToolCall { id, name, arguments })
            }
            model::Body::ToolResult(model::ToolResult { call_id, name, output, is_error }) => {
                Self::ToolResult(content::ToolResult { call_id, name, output: each(output), is_error })
            }
            model::Body::Custom(custom) => Self::Custom(custom.into()),
            _ => unreachable!("every `Body` has a form in the contract"),
        }
    }
}

impl From<model::Citation> for content::Citation {
    fn from(citation: model::Citation) -> Self {
        Self { url: citation.url, title: citation.title, quote: citation.quote, extra: extra(citation.extra) }
    }
}

impl From<model::Part> for content::Part {
    fn from(part: model::Part) -> Self {
        Self {
            body: part.body.into(),
            citations: each(part.citations),
            replay: part.replay.map(|replay| replay.data),
            cache: cache(part.cache),
            extra: extra(part.extra),
        }
    }
}

impl From<model::Message> for content::Message {
    fn from(message: model::Message) -> Self {
        let role = match message.role {
            model::Role::System => content::Role::System,
            model::Role::User => content::Role::User,
            model::Role::Assistant => content::Role::Assistant,
        };
        Self { role, parts: each(message.parts), extra: extra(message.extra) }
    }
}

impl From<model::Tool> for requests::Tool {
    fn from(tool: model::Tool) -> Self {
        let kind = match tool.kind {
            model::ToolKind::Function(model::Function { name, description, parameters, strict }) => {
                requests::ToolKind::Function(requests::Function {
                    name,
                    description,
                    parameters: parameters.into(),
                    strict,
                })
            }
            model::ToolKind::Custom(custom) => requests::ToolKind::Custom(custom.into()),
            _ => unreachable!("every `ToolKind` has a form in the contract"),
        };
        Self { kind, cache: cache(tool.cache), extra: extra(tool.extra) }
    }
}

impl From<model::ToolChoice> for requests::ToolChoice {
    fn from(choice: model::ToolChoice) -> Self {
        match choice {
            model::ToolChoice::Auto => Self::Auto,
            model::ToolChoice::None => Self::None,
            model::ToolChoice::Required => Self::Required,
            model::ToolChoice::Named(name) => Self::Named(name),
            model::ToolChoice::Custom(custom) => Self::Custom(custom.into()),
            _ => unreachable!("every `ToolChoice` has a form in the contract"),
        }
    }
}

impl From<model::ResponseFormat> for requests::ResponseFormat {
    fn from(format: model::ResponseFormat) -> Self {
        match format {
            model::ResponseFormat::JsonObject => Self::JsonObject,
            model::ResponseFormat::JsonSchema(model::Schema { name, description, schema, strict }) => {
                Self::JsonSchema(requests::Schema { name, description, schema: schema.into(), strict })
            }
            model::ResponseFormat::Custom(custom) => Self::Custom(custom.into()),
            _ => unreachable!("every `ResponseFormat` has a form in the contract"),
        }
    }
}

impl From<model::Request> for requests::TextRequest {
    fn from(request: model::Request) -> Self {
        Self {
            model: request.model,
            messages: each(request.messages),
            raw_prompt: request.raw_prompt,
            prefill: request.prefill,
            tools: each(request.tools),
            tool_choice: request.tool_choice.map(Into::into),
            parallel_tool_calls: request.parallel_tool_calls,
            max_output_tokens: request.max_output_tokens,
            temperature: request.temperature,
            top_p: request.top_p,
            stop: request.stop,
            seed: request.seed,
            response_format: request.response_format.map(Into::into),
            reasoning_effort: request.reasoning_effort,
            reasoning_budget: request.reasoning_budget,
            stream: request.stream,
            extra: extra(request.extra),
        }
    }
}

impl From<model::SpeechRequest> for requests::SpeechRequest {
    fn from(request: model::SpeechRequest) -> Self {
        let model::SpeechRequest { model, text, voice, format, speed, language, instructions, extra: own } = request;
        Self { model, text, voice, format, speed, language, instructions, extra: extra(own) }
    }
}

impl From<model::TranscriptionRequest> for requests::TranscriptionRequest {
    fn from(request: model::TranscriptionRequest) -> Self {
        let model::TranscriptionRequest { model, audio, language, prompt, timestamps, extra: own } = request;
        Self { model, audio: audio.into(), language, prompt, timestamps, extra: extra(own) }
    }
}

impl From<model::ImageRequest> for requests::ImageRequest {
    fn from(request: model::ImageRequest) -> Self {
        let model::ImageRequest { model, prompt, inputs, count, size, quality, format, seed, extra: own } = request;
        Self { model, prompt, inputs: each(inputs), count, size, quality, format, seed, extra: extra(own) }
    }
}

impl From<model::EmbeddingRequest> for requests::EmbeddingRequest {
    fn from(request: model::EmbeddingRequest) -> Self {
        let model::EmbeddingRequest { model, inputs, dimensions, purpose, extra: own } = request;
        Self { model, inputs, dimensions, purpose, extra: extra(own) }
    }
}
