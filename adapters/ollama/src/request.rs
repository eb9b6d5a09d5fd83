//! The body of a chat, or of a raw prompt.

use tolmach_sdk::{
    http::Request,
    json::{Array, Base64, Joined, Object, Raw},
    *,
};

use crate::Ollama;

/// The `think` field.
#[derive(Clone, Copy)]
pub enum Think {
    Switch(bool),
    Level(&'static str),
}

impl Think {
    pub fn of(request: &TextRequest) -> Option<Self> {
        Some(match request.reasoning_effort.as_deref() {
            None => Self::Switch(request.reasoning_budget? > 0),
            Some("none") => Self::Switch(false),
            Some("minimal" | "low") => Self::Level("low"),
            Some("medium") => Self::Level("medium"),
            Some("high" | "xhigh") => Self::Level("high"),
            Some("max") => Self::Level("max"),
            Some(_) => Self::Switch(true),
        })
    }
}

impl Ollama {
    pub(crate) fn request(&self, config: &Config, request: &TextRequest, think: Option<Think>) -> Result<Request> {
        let sampling = request.sampling();
        let settings = json::object(|options| {
            sampling.write(options, "repeat_penalty");
            options.field("num_predict", request.max_output_tokens).field("temperature", request.temperature);
            options.field("top_p", request.top_p).field("seed", request.seed).field("stop", &request.stop);
        });
        let body = config.json(request, |body| {
            body.field("model", &request.model).field("stream", request.stream).field("shift", self.shift);
            body.field("logprobs", sampling.logprobs.map(|_| true));
            body.field("top_logprobs", sampling.logprobs.filter(|count| *count > 0));
            self.common(body, &settings);
            match think {
                Some(Think::Switch(on)) => body.field("think", on),
                Some(Think::Level(level)) => body.field("think", level),
                None => &mut *body,
            };
            match &request.response_format {
                Some(ResponseFormat::JsonObject) => body.field("format", "json"),
                Some(ResponseFormat::JsonSchema(schema)) => body.field("format", Raw(&schema.schema)),
                Some(ResponseFormat::Custom(custom)) => body.field("format", Raw(&custom.data)),
                None => &mut *body,
            };
            match &request.raw_prompt {
                Some(_) if !request.tools.is_empty() => {
                    return Err(Error::unsupported("a raw prompt can't have tools"));
                }
                Some(prompt) => {
                    let prompt = Joined([prompt.as_str(), request.prefill.as_deref().unwrap_or_default()], "");
                    // The model's template has the marks around the middle. With no suffix it would make a chat.
                    let suffix = request.suffix().filter(|suffix| !suffix.is_empty());
                    body.field("prompt", prompt).field("raw", suffix.is_none()).field("suffix", suffix);
                }
                None => conversation(body, request, config),
            }
            Ok(())
        })?;
        Ok(config.post(if request.raw_prompt.is_some() { "/api/generate" } else { "/api/chat" }, body))
    }
}

fn conversation(body: &mut Object, request: &TextRequest, config: &Config) {
    if !request.tools.is_empty() {
        let mut tools = body.array("tools");
        request.tools.iter().for_each(|tool| define(tools.object().merge_extra(&tool.extra, config), tool));
    }
    let mut messages = body.array("messages");
    request.messages.iter().for_each(|source| message(&mut messages, source, config));
    if let Some(prefill) = &request.prefill {
        messages.object().field("role", "assistant").field("content", prefill);
    }
}

fn define(entry: &mut Object, tool: &Tool) {
    match &tool.kind {
        ToolKind::Function(function) => {
            let mut inner = entry.field("type", "function").object("function");
            inner.field("name", &function.name).field("description", &function.description);
            inner.field("parameters", function.object_schema());
        }
        ToolKind::Custom(custom) => _ = entry.merge(&custom.data),
    }
}

/// Each tool result is a message of its own, and they go first, next to their calls.
fn message(messages: &mut Array, source: &Message, config: &Config) {
    for result in source.parts.iter().filter_map(Part::tool_result) {
        let text = Joined(result.error_mark().into_iter().chain(result.texts()), "\n");
        let mut message = messages.object();
        message.field("role", "tool").field("content", text);
        message.field("tool_name", &result.name).field("tool_call_id", &result.call_id);
        message.field("images", images(result.media()));
    }
    if source.parts.iter().all(|part| part.tool_result().is_some()) {
        return;
    }
    let mut thinking = Vec::new();
    let mut calls = Vec::new();
    let mut pictures = Vec::new();
    for part in &source.parts {
        match &part.body {
            Body::Reasoning(text) if !text.is_empty() => thinking.push(text.as_str()),
            Body::ToolCall(call) => calls.push(call),
            Body::Media(media) => pictures.push(media),
            _ => {}
        }
    }
    // The text blocks of an answer are pieces of one text.
    let gap = if source.role == Role::Assistant { "" } else { "\n\n" };
    let mut message = messages.object();
    message.merge_extra(&source.extra, config).field("role", source.role.name());
    message.field("content", Joined(source.parts.iter().filter_map(Part::text), gap));
    message.field("thinking", (!thinking.is_empty()).then_some(Joined(thinking, "\n\n")));
    message.field("images", images(pictures));
    if !calls.is_empty() {
        let mut list = message.array("tool_calls");
        for call in calls {
            let mut entry = list.object();
            let mut function = entry.field("id", &call.id).object("function");
            function.field("name", &call.name).field("arguments", call.arguments_object());
        }
    }
}

fn images<'a>(media: impl IntoIterator<Item = &'a Media>) -> Vec<Base64<'a>> {
    let bytes =
        |media: &'a Media| if let MediaSource::Bytes(bytes) = &media.source { Some(Base64(bytes)) } else { None };
    media.into_iter().filter_map(bytes).collect()
}
