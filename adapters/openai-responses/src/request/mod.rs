//! The request for an answer, or for its size.

mod fit;
mod input;

use tolmach_sdk::{
    Config, Error, Events, Job, JobRequest, ReasoningMode, ResponseFormat, Result, Role, Text, TextRequest, Tokens,
    ToolChoice, ToolKind,
    http::Io,
    json::{self, Object, Raw, Serde},
};

use crate::{Responses, answer::Answer};

pub const MIN_OUTPUT_TOKENS: u32 = 16;
/// The fields that `POST /responses/input_tokens` takes. It refuses the others.
const COUNTED: &str = "conversation input instructions model parallel_tool_calls personality previous_response_id \
    reasoning text tool_choice tools truncation";

impl Text for Responses {
    fn generate(self, config: Config, mut request: TextRequest, out: &mut Events) -> Result<Job> {
        out.ignore([
            ("stop", !request.stop.is_empty()),
            ("seed", request.seed.is_some()),
            ("reasoning_budget", request.reasoning_budget.is_some()),
        ]);
        if request.max_output_tokens.is_some_and(|limit| limit < MIN_OUTPUT_TOKENS) {
            out.warn("changed-setting", format!("`max_output_tokens` became {MIN_OUTPUT_TOKENS}, the vendor's least"));
            request.max_output_tokens = Some(MIN_OUTPUT_TOKENS);
        }
        let facts = request.model_facts();
        self.fit(&mut request, &facts, out);
        out.split_think_tags(&request);
        let mut stored = self.store.unwrap_or(false);
        let body = config.json(&request, |body| {
            if body.given("background") == Some("true") {
                return Err(Error::unsupported("`background` is not supported: a call waits for its answer"));
            }
            stored = body.given("store").map_or(stored, |store| store != "false");
            self.write_prompt(body, &config, &request, out)?;
            // A model that never reasons refuses to be asked for it.
            let may_reason = facts.reasoning != Some(ReasoningMode::None);
            let logprobs = request.sampling().logprobs;
            let mut include = Vec::from_iter((!stored && may_reason).then_some("reasoning.encrypted_content"));
            include.extend(logprobs.map(|_| "message.output_text.logprobs"));
            body.field("store", self.store.unwrap_or(false))
                .field("include", include)
                .field("top_logprobs", logprobs.filter(|count| *count > 0))
                .field("max_output_tokens", request.max_output_tokens)
                .field("temperature", request.temperature)
                .field("top_p", request.top_p)
                .field("stream", request.stream.then_some(true));
            Ok(())
        })?;
        let answer = Answer::new(stored, config.provider_type.clone(), request.max_output_tokens);
        Ok(Job::exchange(self.addressed(config.post("/responses", body)), answer))
    }
}

impl Tokens for Responses {
    fn count_tokens(self, config: Config, mut request: TextRequest, io: &mut Io) -> Result<u64> {
        request.retain_vendor_fields(&config.provider_type, |name| COUNTED.split(' ').any(|counted| counted == name));
        let facts = request.model_facts();
        self.fit(&mut request, &facts, &mut Events::default());
        let body = config.json(&request, |body| self.write_prompt(body, &config, &request, &mut Events::default()))?;
        match io.fetch(self.addressed(config.post("/responses/input_tokens", body))) {
            Err(error) if lacks_path(&error) => Err(Error::unsupported("this server doesn't count tokens")),
            answer => json::field(&answer?, "input_tokens"),
        }
    }
}

/// Many servers of this wire have only its main path. That is no fault of the model's.
pub fn lacks_path(error: &Error) -> bool {
    matches!(error.http_status, Some(404 | 405 | 501)) && error.vendor_code.as_deref() != Some("model_not_found")
}

impl Responses {
    /// Writes what the model reads.
    fn write_prompt(&self, body: &mut Object, config: &Config, request: &TextRequest, out: &mut Events) -> Result<()> {
        body.field("model", request.required_model()?);
        let mut messages = request.messages.as_slice();
        // Some models never cache `instructions`. It serves only where the vendor keeps the input, and would otherwise
        // gather one more copy of the system prompt in each turn.
        let is_given = |name| body.given(name).is_some_and(|value| value != "null");
        if (is_given("previous_response_id") || is_given("conversation"))
            && let [first, rest @ ..] = messages
            && let (Role::System, [part]) = (first.role, first.parts.as_slice())
            && let Some(text) = part.text()
            && !rest.is_empty()
            && first.extra.is_empty()
            && part.extra.is_empty()
            && body.given("instructions").is_none()
        {
            body.field("instructions", text);
            messages = rest;
        }
        input::write(body.array("input"), messages, config, out)?;
        if !request.tools.is_empty() {
            write_tools(body, request, config);
        }
        if request.reasoning_effort.is_some() || self.reasoning_summary.is_some() {
            let mut reasoning = body.object("reasoning");
            reasoning.field("effort", &request.reasoning_effort).field("summary", self.reasoning_summary.map(Serde));
        }
        if let Some(format) = &request.response_format {
            write_format(&mut body.object("text").object("format"), format);
        }
        Ok(())
    }
}

fn write_tools(body: &mut Object, request: &TextRequest, config: &Config) {
    let mut tools = body.array("tools");
    for tool in &request.tools {
        match &tool.kind {
            ToolKind::Custom(custom) => _ = tools.item(Raw(&custom.data)),
            ToolKind::Function(function) => {
                tools
                    .object()
                    .merge_extra(&tool.extra, config)
                    .field("type", "function")
                    .field("name", &function.name)
                    .field("description", &function.description)
                    .field("parameters", function.object_schema())
                    // Left out, it means strict on this wire alone, which makes every optional argument required.
                    .field("strict", function.strict.unwrap_or(false));
            }
        }
    }
    drop(tools);
    body.field("parallel_tool_calls", request.parallel_tool_calls);
    match &request.tool_choice {
        None => {}
        Some(ToolChoice::Auto) => _ = body.field("tool_choice", "auto"),
        Some(ToolChoice::None) => _ = body.field("tool_choice", "none"),
        Some(ToolChoice::Required) => _ = body.field("tool_choice", "required"),
        Some(ToolChoice::Named(name)) => _ = body.object("tool_choice").field("type", "function").field("name", name),
        Some(ToolChoice::Custom(custom)) => _ = body.field("tool_choice", Raw(&custom.data)),
    }
}

fn write_format(object: &mut Object, format: &ResponseFormat) {
    match format {
        ResponseFormat::JsonObject => object.field("type", "json_object"),
        ResponseFormat::JsonSchema(format) => object
            .field("type", "json_schema")
            .field("name", &format.name)
            .field("description", &format.description)
            .field("schema", Raw(&format.schema))
            .field("strict", format.strict.unwrap_or(false)),
        ResponseFormat::Custom(custom) => object.merge(&custom.data),
    };
}
