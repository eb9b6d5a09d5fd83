//! The request for an answer, or for its size.

mod content;
mod headers;
mod tools;

pub use headers::{HEADER_RULE, is_header_word};
use tolmach_sdk::{
    claude::{self, Claude, Reasoning},
    http::Request,
    json::{Object, Raw},
    *,
};

use crate::Anthropic;

const CALL_IDS: CallIds = CallIds { punctuation: Some("_-"), unique: true, ..CallIds::ANY };

/// The vendor requires a limit. This one is for a model whose id doesn't tell what it allows.
pub const FALLBACK_OUTPUT_TOKENS: u32 = 8192;

/// Fields of a request for an answer that the counting endpoint rejects.
const NOT_COUNTED: [&str; 10] = [
    "container",
    "diagnostics",
    "inference_geo",
    "max_tokens",
    "metadata",
    "service_tier",
    "stop_sequences",
    "temperature",
    "top_k",
    "top_p",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Answer,
    Count,
}

/// What stands between the base URL and an endpoint. Anthropic's SDKs leave `/v1` out of the base, and others don't.
pub fn prefix(config: &Config) -> &'static str {
    if config.base_url.as_ref().is_some_and(|url| url.ends_with("/v1")) { "" } else { "/v1" }
}

impl Anthropic {
    pub(crate) fn request(
        &self,
        config: &Config,
        mut request: TextRequest,
        purpose: Purpose,
        out: &mut Events,
    ) -> Result<Request> {
        let headers = self.headers(config, &request.extra)?;
        let model = Claude::named(request.required_model()?);
        out.ignore([("seed", request.seed.is_some())]);
        if !headers.allow_sampling() {
            claude::drop_sampling(&mut request, "this version of the API has none", out);
        }
        if model.is_some() {
            // Copies of the API sign nothing and still want their reasoning back. Claude leaves it unsigned only when cut short.
            for part in request.messages.iter_mut().flat_map(|message| &mut message.parts) {
                part.replay.take_if(|signature| signature.is_empty());
            }
        }
        request.drop_unsendable(out);
        let reasoning = plan_reasoning(config, &mut request, model, out)?;
        if purpose == Purpose::Count {
            request.retain_vendor_fields(&config.provider_type, |name| !NOT_COUNTED.contains(&name));
        }
        let system = self.arrange(&mut request, out);

        let body = config.json(&request, |body| {
            body.field("model", &request.model);
            if purpose == Purpose::Answer {
                let ample = model
                    .map_or(FALLBACK_OUTPUT_TOKENS, Claude::ample_output)
                    .max(reasoning.min_output_tokens().unwrap_or(0));
                body.field("max_tokens", request.max_output_tokens.unwrap_or(ample));
                body.field("stream", request.stream.then_some(true)).field("stop_sequences", &request.stop);
                body.field("temperature", request.temperature).field("top_p", request.top_p);
            }
            output(body, &request, &reasoning)?;
            tools::write(body, &request, config);
            content::conversation(body, &system, &request.messages, config)
        })?;
        let path = if purpose == Purpose::Answer { "/messages" } else { "/messages/count_tokens" };
        Ok(headers.add_to(config.post(&[prefix(config), path].concat(), body)))
    }

    /// Puts the turns in the vendor's order, and gives the system prompt.
    fn arrange(&self, request: &mut TextRequest, out: &mut Events) -> Vec<Part> {
        request.limit_cache_hints(claude::MAX_CACHE_HINTS, out);
        request.rewrite_call_ids(CALL_IDS);
        request.prefill_as_turn(out);
        let system = if self.inline_system {
            let leading = request.messages.iter().take_while(|message| message.role == Role::System).count();
            request.messages.drain(..leading).flat_map(|message| message.parts).collect()
        } else {
            request.take_system()
        };
        request.merge_turns();
        system
    }
}

/// A caller who writes the vendor's own `thinking` knows the model, so that field stands alone unless it can't work.
fn plan_reasoning(
    config: &Config,
    request: &mut TextRequest,
    model: Option<Claude>,
    out: &mut Events,
) -> Result<Reasoning> {
    let is_given = request.vendor_field(&config.provider_type, "thinking").is_some();
    let asked = request.reasoning_budget;
    let mut reasoning = claude::fit(request, model, out)?;
    let budget_fails = reasoning.withheld || matches!(reasoning.thinking, Some(claude::Thinking::Adaptive { .. }));
    if is_given && asked.is_some() && budget_fails {
        request.retain_vendor_fields(&config.provider_type, |name| name != "thinking");
    } else if is_given && asked.is_none() {
        reasoning.thinking = None;
        reasoning.effort =
            reasoning.effort.or_else(|| Some(claude::effort_level(request.reasoning_effort.as_ref()?).into()));
    }
    Ok(reasoning)
}

fn output(body: &mut Object, request: &TextRequest, reasoning: &Reasoning) -> Result<()> {
    if let Some(thinking) = reasoning.thinking {
        thinking.write(&mut body.object("thinking"));
    }
    if reasoning.effort.is_none() && request.response_format.is_none() {
        return Ok(());
    }
    let mut output = body.object("output_config");
    output.field("effort", &reasoning.effort);
    match &request.response_format {
        None => {}
        Some(ResponseFormat::JsonSchema(schema)) => {
            let schema = Raw(claude::closed_schema(&schema.schema));
            output.object("format").field("type", "json_schema").field("schema", schema);
        }
        Some(ResponseFormat::Custom(format)) => _ = output.field("format", Raw(&format.data)),
        Some(ResponseFormat::JsonObject) => return Err(Error::unsupported("Anthropic gives JSON only by a schema")),
    }
    Ok(())
}
