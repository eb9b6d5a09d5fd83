//! The body of a chat request, but for its messages.

use tolmach_sdk::{
    Error, Events, ResponseFormat, Result, Sampling, TextRequest, Tool, ToolChoice, ToolKind, claude,
    json::{self, Object, Raw},
};

use super::Writer;
use crate::options::Prefill;

impl Writer<'_> {
    pub(super) fn write_request(&self, body: &mut Object, request: &TextRequest, out: &mut Events) -> Result<()> {
        // They go first, to win over the operator's fields.
        body.merge(&json::object(|fields| self.write_sampling(fields, &request.sampling())));
        if let Some(fields) = &self.options.body {
            body.merge(fields.get());
        }
        if body.given("n").is_some_and(|n| !matches!(n, "1" | "null")) {
            return Err(Error::unsupported("a call gives one answer, so `n` must be 1"));
        }
        // A local server needs no model, and the others say so themselves.
        body.field("model", &request.model);
        self.write_messages(body.array("messages"), request, out)?;
        if request.prefill.is_some() && self.options.prefill == Some(Prefill::Continue) {
            body.field("continue_final_message", true).field("add_generation_prompt", false);
        }
        self.write_tools(body, request);
        write_format(body, request.response_format.as_ref());
        self.options.write_reasoning(body, request, out);
        let limit_field = self.options.limit_field(&self.facts);
        body.field(limit_field.as_deref().unwrap_or("max_completion_tokens"), request.max_output_tokens)
            .field("temperature", request.temperature)
            .field("top_p", request.top_p)
            .field("stop", &request.stop)
            .field(self.options.seed_field.as_deref().unwrap_or("seed"), request.seed)
            .field("stream", request.stream.then_some(true));
        if request.stream && self.options.stream_usage != Some(false) {
            body.object("stream_options").field("include_usage", true);
        }
        Ok(())
    }

    fn write_sampling(&self, fields: &mut Object, sampling: &Sampling) {
        sampling.write(fields, self.options.repetition_penalty_field());
        fields.field("logprobs", sampling.logprobs.map(|_| true));
        fields.field("top_logprobs", sampling.logprobs.filter(|count| *count > 0));
    }

    /// The choice and the parallel switch go only with tools: OpenAI rejects them alone.
    fn write_tools(&self, body: &mut Object, request: &TextRequest) {
        if request.tools.is_empty() {
            return;
        }
        let mut tools = body.array("tools");
        for Tool { kind, cache, extra } in &request.tools {
            match kind {
                ToolKind::Custom(custom) => _ = tools.item(Raw(&custom.data)),
                ToolKind::Function(function) => {
                    let mut tool = tools.object();
                    claude::cache_control(tool.merge_extra(extra, self.config), *cache);
                    tool.field("type", "function")
                        .object("function")
                        .field("name", &function.name)
                        .field("description", &function.description)
                        .field("parameters", Raw(&function.parameters))
                        .field("strict", function.strict);
                }
            }
        }
        drop(tools);
        match &request.tool_choice {
            None => {}
            Some(ToolChoice::Auto) => _ = body.field("tool_choice", "auto"),
            Some(ToolChoice::None) => _ = body.field("tool_choice", "none"),
            Some(ToolChoice::Required) => _ = body.field("tool_choice", "required"),
            Some(ToolChoice::Custom(custom)) => _ = body.field("tool_choice", Raw(&custom.data)),
            Some(ToolChoice::Named(name)) => {
                body.object("tool_choice").field("type", "function").object("function").field("name", name);
            }
        }
        body.field("parallel_tool_calls", request.parallel_tool_calls);
    }
}

fn write_format(body: &mut Object, format: Option<&ResponseFormat>) {
    match format {
        None => {}
        Some(ResponseFormat::JsonObject) => _ = body.object("response_format").field("type", "json_object"),
        Some(ResponseFormat::Custom(custom)) => _ = body.field("response_format", Raw(&custom.data)),
        Some(ResponseFormat::JsonSchema(schema)) => {
            body.object("response_format")
                .field("type", "json_schema")
                .object("json_schema")
                .field("name", &schema.name)
                .field("description", &schema.description)
                .field("schema", Raw(&schema.schema))
                .field("strict", schema.strict);
        }
    }
}
