//! The data model, as an adapter receives it. Text is moved, not copied.
//!
//! The contract never changes, so lowering fails for anything in the data model that it has no case for.
#![deny(clippy::wildcard_enum_match_arm)]

use serde_json::json;
use tolmach_core::{self as model, Result, keys};

use super::wit::{common, content, requests};
use crate::call::unsupported;

/// A request for text, or for a count of its tokens.
pub fn text(request: model::Request) -> Result<requests::TextRequest> {
    let mut portable = common::Extra::from_iter(request.sampling().to_extra());
    portable.extend(request.suffix.map(|suffix| (keys::SUFFIX.into(), json!(suffix).to_string())));
    portable.extend(extra(request.extra));
    Ok(requests::TextRequest {
        model: request.model,
        messages: each(request.messages, message)?,
        raw_prompt: request.raw_prompt,
        prefill: request.prefill,
        tools: each(request.tools, tool)?,
        tool_choice: request.tool_choice.map(tool_choice).transpose()?,
        parallel_tool_calls: request.parallel_tool_calls,
        max_output_tokens: request.max_output_tokens,
        temperature: request.temperature,
        top_p: request.top_p,
        stop: request.stop,
        seed: request.seed,
        response_format: request.response_format.map(response_format).transpose()?,
        reasoning_effort: request.reasoning_effort,
        reasoning_budget: request.reasoning_budget,
        stream: request.stream,
        extra: portable,
    })
}

/// A request for speech.
pub fn speech(request: model::SpeechRequest) -> Result<requests::SpeechRequest> {
    let model::SpeechRequest { model, text, voice, format, speed, language, instructions, extra: own } = request;
    Ok(requests::SpeechRequest { model, text, voice, format, speed, language, instructions, extra: extra(own) })
}

/// A request for a transcript.
pub fn transcription(request: model::TranscriptionRequest) -> Result<requests::TranscriptionRequest> {
    let model::TranscriptionRequest { model, audio, language, prompt, timestamps, word_timestamps, extra: own } =
        request;
    let mut extra = extra(own);
    extra.extend(word_timestamps.then(|| flag(keys::WORD_TIMESTAMPS)));
    Ok(requests::TranscriptionRequest { model, audio: media(audio)?, language, prompt, timestamps, extra })
}

/// A request for pictures.
pub fn image(request: model::ImageRequest) -> Result<requests::ImageRequest> {
    let model::ImageRequest { model, prompt, inputs, mask, count, size, quality, format, seed, extra: own } = request;
    let mut inputs = each(inputs, media)?;
    // As an input its bytes cross as they are, where `extra` would need base64.
    if let Some(mut mask) = mask.map(media).transpose()? {
        mask.extra.push(flag(keys::IMAGE_MASK));
        inputs.push(mask);
    }
    Ok(requests::ImageRequest { model, prompt, inputs, count, size, quality, format, seed, extra: extra(own) })
}

/// A request for vectors.
pub fn embedding(request: model::EmbeddingRequest) -> Result<requests::EmbeddingRequest> {
    let model::EmbeddingRequest { model, inputs, dimensions, purpose, extra: own } = request;
    Ok(requests::EmbeddingRequest { model, inputs, dimensions, purpose, extra: extra(own) })
}

/// A request for a ranking.
pub fn rerank(request: model::RerankRequest) -> Result<super::wit::rerank::RerankRequest> {
    let model::RerankRequest { model, query, documents, top_n, extra: own } = request;
    // Some vendors refuse more than there are.
    let top_n = top_n.filter(|top_n| (*top_n as usize) < documents.len());
    Ok(super::wit::rerank::RerankRequest { model, query, documents, top_n, extra: extra(own) })
}

/// A request on the client's own wire.
pub fn relay(
    endpoint: &model::Endpoint,
    model: Option<String>,
    request: model::WireRequest,
    defaults: String,
) -> Result<super::wit::relay::RelayRequest> {
    let model::WireRequest { stream, headers, fields, files } = request;
    let files = each(files, |(name, file)| Ok((name, media(file)?)))?;
    let endpoint = endpoint.name.into();
    Ok(super::wit::relay::RelayRequest { endpoint, model, stream, headers, fields, files, defaults, extra: Vec::new() })
}

fn message(message: model::Message) -> Result<content::Message> {
    let role = match message.role {
        model::Role::System => content::Role::System,
        model::Role::User => content::Role::User,
        model::Role::Assistant => content::Role::Assistant,
    };
    Ok(content::Message { role, parts: each(message.parts, part)?, extra: extra(message.extra) })
}

fn part(part: model::Part) -> Result<content::Part> {
    Ok(content::Part {
        body: body(part.body)?,
        citations: part.citations.into_iter().map(citation).collect(),
        replay: part.replay.map(|replay| replay.data),
        cache: cache(part.cache),
        extra: extra(part.extra),
    })
}

fn body(body: model::Body) -> Result<content::Body> {
    Ok(match body {
        model::Body::Text(text) => content::Body::Text(text),
        model::Body::Media(inner) => content::Body::Media(media(*inner)?),
        model::Body::Reasoning(text) => content::Body::Reasoning(text),
        model::Body::ToolCall(model::ToolCall { id, name, arguments }) => {
            content::Body::ToolCall(content::ToolCall { id, name, arguments })
        }
        model::Body::ToolResult(model::ToolResult { call_id, name, output, is_error }) => {
            let output = each(output, tool_output)?;
            content::Body::ToolResult(content::ToolResult { call_id, name, output, is_error })
        }
        model::Body::Custom(value) => content::Body::Custom(custom(value)),
        _ => return Err(unsupported("part")),
    })
}

fn media(media: model::Media) -> Result<content::Media> {
    let source = match media.source {
        model::MediaSource::Bytes(bytes) => content::MediaSource::Bytes(bytes.into()),
        model::MediaSource::Url(url) => content::MediaSource::Url(url),
        model::MediaSource::Custom(value) => content::MediaSource::Custom(custom(value)),
        _ => return Err(unsupported("media source")),
    };
    Ok(content::Media { media_type: media.media_type, source, name: media.name, extra: extra(media.extra) })
}

fn tool_output(output: model::ToolOutput) -> Result<content::ToolOutput> {
    Ok(match output {
        model::ToolOutput::Text(text) => content::ToolOutput::Text(text),
        model::ToolOutput::Media(inner) => content::ToolOutput::Media(media(inner)?),
        model::ToolOutput::Custom(value) => content::ToolOutput::Custom(custom(value)),
        _ => return Err(unsupported("tool output")),
    })
}

fn tool(tool: model::Tool) -> Result<requests::Tool> {
    let kind = match tool.kind {
        model::ToolKind::Function(model::Function { name, description, parameters, strict }) => {
            let parameters = parameters.into();
            requests::ToolKind::Function(requests::Function { name, description, parameters, strict })
        }
        model::ToolKind::Custom(value) => requests::ToolKind::Custom(custom(value)),
        _ => return Err(unsupported("tool")),
    };
    Ok(requests::Tool { kind, cache: cache(tool.cache), extra: extra(tool.extra) })
}

fn tool_choice(choice: model::ToolChoice) -> Result<requests::ToolChoice> {
    Ok(match choice {
        model::ToolChoice::Auto => requests::ToolChoice::Auto,
        model::ToolChoice::None => requests::ToolChoice::None,
        model::ToolChoice::Required => requests::ToolChoice::Required,
        model::ToolChoice::Named(name) => requests::ToolChoice::Named(name),
        model::ToolChoice::Custom(value) => requests::ToolChoice::Custom(custom(value)),
        _ => return Err(unsupported("tool choice")),
    })
}

fn response_format(format: model::ResponseFormat) -> Result<requests::ResponseFormat> {
    Ok(match format {
        model::ResponseFormat::JsonObject => requests::ResponseFormat::JsonObject,
        model::ResponseFormat::JsonSchema(model::Schema { name, description, schema, strict }) => {
            requests::ResponseFormat::JsonSchema(requests::Schema { name, description, schema: schema.into(), strict })
        }
        model::ResponseFormat::Custom(value) => requests::ResponseFormat::Custom(custom(value)),
        _ => return Err(unsupported("response format")),
    })
}

fn citation(citation: model::Citation) -> content::Citation {
    let mut extra = extra(citation.extra);
    extra.extend(citation.span.map(|span| (keys::SPAN.into(), json!(span).to_string())));
    content::Citation { url: citation.url, title: citation.title, quote: citation.quote, extra }
}

fn flag(key: &str) -> (String, String) {
    (key.into(), "true".into())
}

fn cache(hint: Option<model::CacheHint>) -> Option<content::CacheHint> {
    hint.map(|hint| content::CacheHint { ttl_seconds: hint.ttl_seconds })
}

fn custom(custom: model::Custom) -> common::Custom {
    common::Custom { kind: custom.kind, data: custom.data.into() }
}

fn extra(extra: model::Extra) -> common::Extra {
    extra.into_iter().map(|(key, value)| (key, value.into())).collect()
}

/// Collecting into a `Result` would lose the length, and grow the list in steps.
fn each<From, To>(items: Vec<From>, lower: impl Fn(From) -> Result<To>) -> Result<Vec<To>> {
    let mut lowered = Vec::with_capacity(items.len());
    for item in items {
        lowered.push(lower(item)?);
    }
    Ok(lowered)
}
