//! The body of a request.

use tolmach_sdk::{
    Body, Config, Error, Events, Function, JobRequest, ModelFacts, Part, ResponseFormat, Result, Role, TextRequest,
    Tool, ToolChoice, ToolKind, ToolNames,
    http::Request,
    json::{self, Object, Raw},
};

use super::{CONTINUATION, contents, thinking};
use crate::models::ModelName;

const TOOL_NAMES: ToolNames = ToolNames { max_length: 128, punctuation: ".:-", starts_with_letter: true };

/// A request whose history has been fitted to this wire.
pub struct Prompt {
    pub request: TextRequest,
    system: Vec<Part>,
    pub continuation: Option<String>,
}

impl Prompt {
    pub fn new(mut request: TextRequest, out: &mut Events) -> Self {
        request.rewrite_tool_names(TOOL_NAMES, out);
        let mut system = request.take_system();
        system.retain(|part| part.text() != Some(""));
        request.merge_turns();
        let continuation = take_paused_answer(&mut request);
        request.retain_parts(|_, part| can_send(part, out));
        request.merge_turns();
        Self { request, system, continuation }
    }

    pub fn post(&self, config: &Config, out: &mut Events) -> Result<Request> {
        let request = &self.request;
        let model = ModelName::of(request)?;
        let body = config.json(request, |body| self.write(body, config, out))?;
        let method = if request.stream { "streamGenerateContent" } else { "generateContent" };
        Ok(config.post(&model.path(method), body).query("alt", request.stream.then_some("sse")))
    }

    pub fn write(&self, body: &mut Object, config: &Config, out: &mut Events) -> Result<()> {
        let request = &self.request;
        let facts = &request.model_facts();
        out.ignore([("parallel_tool_calls", request.parallel_tool_calls == Some(false))]);
        request.ignore_schema_description(out);
        contents::write_turns(body.array("contents"), &request.messages, facts, config);
        if !self.system.is_empty() {
            contents::write_parts(body.object("systemInstruction").array("parts"), &self.system, config);
        }
        body.field("continuationToken", &self.continuation);
        if !request.tools.is_empty() {
            write_tools(body, request, config);
            write_tool_config(body, request, facts);
        }
        write_settings(&mut body.object("generationConfig"), request, facts, out)
    }
}

/// A paused answer goes on when the request that it answered is sent again with its token.
fn take_paused_answer(request: &mut TextRequest) -> Option<String> {
    let last = request.messages.last_mut().filter(|turn| turn.role == Role::Assistant)?.parts.last_mut()?;
    let token = last.replay.take_if(|_| matches!(&last.body, Body::Custom(custom) if custom.kind == CONTINUATION))?;
    request.messages.pop();
    Some(token)
}

fn can_send(part: &Part, out: &mut Events) -> bool {
    match &part.body {
        Body::Custom(custom) if custom.kind == CONTINUATION => false,
        _ if part.replay.is_some() => true,
        Body::Text(text) => !text.is_empty(),
        // Thoughts are only summaries. The thinking itself goes back in the signatures.
        Body::Reasoning(_) => false,
        Body::Custom(custom) => {
            let fields = json::fields(&custom.data).unwrap_or_default();
            let needs_signature = fields.iter().any(|(name, _)| matches!(&**name, "toolCall" | "toolResponse"));
            if needs_signature {
                out.warn("dropped-history", "a tool that the vendor ran was left out, as it has lost its signature");
            }
            !needs_signature
        }
        _ => true,
    }
}

fn functions(request: &TextRequest) -> impl Iterator<Item = (&Function, &Tool)> {
    request.tools.iter().filter_map(|tool| match &tool.kind {
        ToolKind::Function(function) => Some((function, tool)),
        ToolKind::Custom(_) => None,
    })
}

fn write_tools(body: &mut Object, request: &TextRequest, config: &Config) {
    let mut tools = body.array("tools");
    if functions(request).next().is_some() {
        let mut group = tools.object();
        let mut declarations = group.array("functionDeclarations");
        for (function, tool) in functions(request) {
            declarations
                .object()
                .merge_extra(&tool.extra, config)
                .field("name", &function.name)
                .field("description", &function.description)
                .field("parametersJsonSchema", function.object_schema());
        }
    }
    for tool in &request.tools {
        if let ToolKind::Custom(custom) = &tool.kind {
            tools.item(Raw(&custom.data));
        }
    }
}

fn write_tool_config(body: &mut Object, request: &TextRequest, facts: &ModelFacts) {
    let strict = functions(request).any(|(function, _)| function.strict == Some(true));
    let mode = |mode: &str, name: Option<&String>| {
        json::object(|calling| _ = calling.field("mode", mode).field("allowedFunctionNames", Vec::from_iter(name)))
    };
    let calling = match &request.tool_choice {
        None | Some(ToolChoice::Auto) => strict.then(|| mode("VALIDATED", None)),
        Some(ToolChoice::None) => Some(mode("NONE", None)),
        Some(ToolChoice::Required) => Some(mode("ANY", None)),
        Some(ToolChoice::Named(name)) => Some(mode("ANY", Some(name))),
        Some(ToolChoice::Custom(custom)) => Some(custom.data.clone()),
    };
    // The vendor takes its own tools beside functions only if it may put their calls in the history.
    let mixed =
        (1..request.tools.len()).contains(&functions(request).count()) && facts.switch("mixed_tools") != Some(false);
    if calling.is_some() || mixed {
        body.object("toolConfig")
            .field("functionCallingConfig", calling.map(Raw))
            .field("includeServerSideToolInvocations", mixed.then_some(true));
    }
}

fn write_settings(settings: &mut Object, request: &TextRequest, facts: &ModelFacts, out: &mut Events) -> Result<()> {
    match &request.response_format {
        None => &mut *settings,
        Some(ResponseFormat::JsonObject) => settings.field("responseMimeType", "application/json"),
        Some(ResponseFormat::JsonSchema(format)) => {
            settings.field("responseMimeType", "application/json").field("responseJsonSchema", Raw(&format.schema))
        }
        Some(ResponseFormat::Custom(custom)) => settings.merge(&custom.data),
    };
    if settings.given("candidateCount").is_some_and(|count| !matches!(count, "1" | "null")) {
        return Err(Error::unsupported("`candidateCount` must be 1: make one call for each answer"));
    }
    let sampling = request.sampling();
    // Many models refuse any penalty, and clients send 0 for none.
    let penalty = |penalty: Option<f64>| penalty.filter(|penalty| *penalty != 0.0);
    settings
        .field("maxOutputTokens", request.max_output_tokens)
        .field("temperature", request.temperature)
        .field("topP", request.top_p)
        .field("topK", sampling.top_k.filter(|count| *count > 0))
        .field("presencePenalty", penalty(sampling.presence_penalty))
        .field("frequencyPenalty", penalty(sampling.frequency_penalty))
        .field("responseLogprobs", sampling.logprobs.map(|_| true))
        .field("logprobs", sampling.logprobs.filter(|count| *count > 0))
        .field("stopSequences", &request.stop)
        // The vendor's seeds have 32 bits, and any fixed choice of them repeats as well as the whole would.
        .field("seed", request.seed.map(|seed| seed as i32));
    thinking::write(settings, request, facts, out);
    Ok(())
}
