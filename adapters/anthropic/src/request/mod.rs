//! The request for an answer, or for its size.

mod content;
mod headers;
mod tools;

pub use headers::{HEADER_RULE, is_header_word, may_abandon_blocks};
use tolmach_sdk::{
    claude::{self, Reasoning, Thinking},
    http::Request,
    json::{Object, Raw},
    *,
};

use self::content::TextForm;
use crate::{Anthropic, vertex};

const CALL_IDS: CallIds = CallIds { punctuation: Some("_-"), unique: true, ..CallIds::ANY };
const TOOL_NAMES: ToolNames = ToolNames { max_length: 128, ..ToolNames::USUAL };

/// The vendor requires a limit. This one is for a model whose facts give none.
const FALLBACK_OUTPUT_TOKENS: u32 = 8192;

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
        request.required_model()?;
        let facts = request.model_facts();
        out.ignore([("seed", request.seed.is_some())]);
        request.ignore_schema_description(out);
        if !headers.allow_sampling() {
            claude::drop_sampling(&mut request, "this version of the API has none", out);
        }
        if facts.is_claude() {
            // Copies of the API sign nothing and still want their reasoning back. Claude leaves it unsigned only when cut short.
            for part in request.messages.iter_mut().flat_map(|message| &mut message.parts) {
                part.replay.take_if(|signature| signature.is_empty());
            }
        }
        request.drop_unsendable(out);
        let reasoning = plan_reasoning(config, &mut request, &facts, out)?;
        if purpose == Purpose::Count {
            request.retain_vendor_fields(&config.provider_type, |name| !NOT_COUNTED.contains(&name));
        }
        self.arrange(config, &mut request, &facts, out);
        // Only a block can carry a hint, and a turn must not change its form when a hint moves on.
        let form = if facts.is_claude() || request.has_cache_hints() { TextForm::Block } else { TextForm::String };
        let system = request.take_leading_system();

        let body = config.json(&request, |body| {
            body.field("model", request.model.as_ref().filter(|_| self.names_model_in_body(purpose)));
            body.field("anthropic_version", headers.version_in_body());
            if purpose == Purpose::Answer {
                body.field(
                    "max_tokens",
                    request.max_output_tokens.unwrap_or_else(|| fallback_limit(&facts, &reasoning)),
                );
                body.field("stream", request.stream.then_some(true)).field("stop_sequences", &request.stop);
                body.field("temperature", request.temperature).field("top_p", request.top_p);
                body.field("top_k", request.sampling().top_k.filter(|count| *count > 0));
            }
            output(body, &request, &reasoning)?;
            tools::write(body, &request, config);
            content::conversation(body, &system, &request.messages, form, config)
        })?;
        let path = self.path(config, purpose, request.model.as_deref(), request.stream)?;
        Ok(headers.add_to(config.post(&path, body)))
    }

    pub(crate) fn path(&self, config: &Config, purpose: Purpose, model: Option<&str>, stream: bool) -> Result<String> {
        if self.vertex {
            return vertex::path(purpose, model, stream);
        }
        let endpoint = if purpose == Purpose::Answer { "/messages" } else { "/messages/count_tokens" };
        Ok([prefix(config), endpoint].concat())
    }

    pub(crate) fn names_model_in_body(&self, purpose: Purpose) -> bool {
        !self.vertex || purpose == Purpose::Count
    }

    /// Puts the turns in the vendor's order, with the ids, names and cache hints that it takes.
    fn arrange(&self, config: &Config, request: &mut TextRequest, facts: &ModelFacts, out: &mut Events) {
        request.rewrite_call_ids(CALL_IDS);
        request.rewrite_tool_names(TOOL_NAMES, out);
        request.prefill_as_turn(out);
        request.place_system(match self.inline_system {
            Some(true) => LaterSystem::BeforeAnswer,
            Some(false) => LaterSystem::Nowhere,
            None => facts.later_system().unwrap_or(LaterSystem::Nowhere),
        });
        request.merge_turns();
        request.move_cache_hints(|_, part| !matches!(part.body, Body::Reasoning(_)));
        // The mark for the whole request counts as one of them.
        let automatic = request.vendor_field(&config.provider_type, "cache_control").is_some_and(|mark| mark != "null");
        request.limit_cache_hints(claude::MAX_CACHE_HINTS - usize::from(automatic), out);
    }
}

/// The output limit for a request that has none.
pub fn fallback_limit(facts: &ModelFacts, reasoning: &Reasoning) -> u32 {
    let usual = facts.default_output_tokens.and_then(|tokens| tokens.try_into().ok());
    usual.unwrap_or(FALLBACK_OUTPUT_TOKENS).max(reasoning.min_output_tokens().unwrap_or(0))
}

/// A caller who writes the vendor's own `thinking` knows the model, so that field stands alone unless it can't work.
fn plan_reasoning(
    config: &Config,
    request: &mut TextRequest,
    facts: &ModelFacts,
    out: &mut Events,
) -> Result<Reasoning> {
    let given = request.vendor_field(&config.provider_type, "thinking");
    let is_given = given.is_some();
    let respelled = given.and_then(|given| respell_off(given, facts, out));
    let mut reasoning = claude::fit(request, facts, out)?;
    if reasoning.withheld || respelled.is_some() {
        request.retain_vendor_fields(&config.provider_type, |name| name != "thinking");
    }
    if is_given && request.reasoning_budget.is_none() {
        reasoning.thinking = respelled;
        reasoning.effort =
            reasoning.effort.or_else(|| Some(claude::effort_level(request.reasoning_effort.as_ref()?).into()));
    }
    Ok(reasoning)
}

/// What takes the place of the caller's own `thinking`, if that says `disabled` to a model that has another word for it.
pub fn respell_off(given: &str, facts: &ModelFacts, out: &mut Events) -> Option<Thinking> {
    let off = Thinking::off(facts);
    if off == Thinking::Disabled || json::field::<String>(given, "type").ok()? != "disabled" {
        return None;
    }
    out.warn("changed-setting", "`thinking` was sent as `between_tools`, with which this model turns it off");
    Some(off)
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
            output.object("format").field("type", "json_schema").field("schema", Raw(&schema.schema));
        }
        Some(ResponseFormat::Custom(format)) => _ = output.field("format", Raw(&format.data)),
        Some(ResponseFormat::JsonObject) => return Err(Error::unsupported("Anthropic gives JSON only by a schema")),
    }
    Ok(())
}
