//! A request as JavaScript writes it. `edge/js/index.d.ts` documents the fields.

use serde::Deserialize;
use tolmach_core::{self as model, CacheHint, Custom, Error, ErrorCode, Extra, Json, Part, Result, Role};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    model: Option<String>,
    messages: Vec<Message>,
    raw_prompt: Option<String>,
    prefill: Option<String>,
    tools: Vec<Tool>,
    tool_choice: Option<ToolChoice>,
    parallel_tool_calls: Option<bool>,
    max_output_tokens: Option<u32>,
    temperature: Option<f64>,
    top_p: Option<f64>,
    stop: Vec<String>,
    seed: Option<i64>,
    response_format: Option<ResponseFormat>,
    reasoning_effort: Option<String>,
    reasoning_budget: Option<u32>,
    stream: Option<bool>,
    extra: Extra,
}

/// The stored form of a message, or `content` in place of one part of text.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Message {
    role: Role,
    content: Option<String>,
    parts: Option<Vec<Part>>,
    #[serde(default)]
    extra: Extra,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Tool {
    name: Option<String>,
    description: Option<String>,
    parameters: Option<Json>,
    strict: Option<bool>,
    custom: Option<Custom>,
    cache: Option<CacheHint>,
    extra: Extra,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum ToolChoice {
    Auto,
    None,
    Required,
    Name(String),
    Custom(Custom),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum ResponseFormat {
    JsonObject,
    JsonSchema { name: String, description: Option<String>, schema: Json, strict: Option<bool> },
    Custom(Custom),
}

impl TryFrom<Request> for model::Request {
    type Error = Error;

    fn try_from(request: Request) -> Result<Self> {
        Ok(Self {
            model: request.model,
            messages: request.messages.into_iter().map(message).collect::<Result<_>>()?,
            raw_prompt: request.raw_prompt,
            prefill: request.prefill,
            tools: request.tools.into_iter().map(tool).collect::<Result<_>>()?,
            tool_choice: request.tool_choice.map(|choice| match choice {
                ToolChoice::Auto => model::ToolChoice::Auto,
                ToolChoice::None => model::ToolChoice::None,
                ToolChoice::Required => model::ToolChoice::Required,
                ToolChoice::Name(name) => model::ToolChoice::Named(name),
                ToolChoice::Custom(custom) => model::ToolChoice::Custom(custom),
            }),
            parallel_tool_calls: request.parallel_tool_calls,
            max_output_tokens: request.max_output_tokens,
            temperature: request.temperature,
            top_p: request.top_p,
            stop: request.stop,
            seed: request.seed,
            response_format: request.response_format.map(|format| match format {
                ResponseFormat::JsonObject => model::ResponseFormat::JsonObject,
                ResponseFormat::JsonSchema { name, description, schema, strict } => {
                    model::ResponseFormat::JsonSchema(model::Schema { name, description, schema, strict })
                }
                ResponseFormat::Custom(custom) => model::ResponseFormat::Custom(custom),
            }),
            reasoning_effort: request.reasoning_effort,
            reasoning_budget: request.reasoning_budget,
            stream: request.stream.unwrap_or(true),
            extra: request.extra,
        })
    }
}

fn message(message: Message) -> Result<model::Message> {
    let parts = match (message.content, message.parts) {
        (Some(text), None) => vec![text.into()],
        (None, Some(parts)) => parts,
        _ => return Err(Error::new(ErrorCode::InvalidRequest, "a message has either `content` or `parts`")),
    };
    Ok(model::Message { role: message.role, parts, extra: message.extra })
}

fn tool(tool: Tool) -> Result<model::Tool> {
    let Tool { description, strict, cache, extra, .. } = tool;
    let kind = match (tool.name, tool.parameters, tool.custom) {
        (Some(name), Some(parameters), None) => {
            model::ToolKind::Function(model::Function { name, description, parameters, strict })
        }
        (None, None, Some(custom)) => model::ToolKind::Custom(custom),
        _ => return Err(Error::new(ErrorCode::InvalidRequest, "a tool has a `name` and `parameters`, or is `custom`")),
    };
    Ok(model::Tool { kind, cache, extra })
}
