//! Messages and counts from clients of this wire.

mod watcher;

use serde::Deserialize;
use tolmach_sdk::{
    claude,
    json::{self, Raw, Str},
    relay::Document,
    *,
};

use self::watcher::Message;
use crate::{
    Anthropic,
    request::{Purpose, fallback_limit, respell_off},
};

const MESSAGES: &str = "anthropic/messages";
pub const ENDPOINTS: [&str; 2] = [MESSAGES, "anthropic/count-tokens"];

#[derive(Deserialize)]
struct Choice<'a> {
    #[serde(rename = "type", borrow)]
    kind: Str<'a>,
}

impl Relay for Anthropic {
    fn relay(self, config: Config, mut request: RelayRequest, out: &mut Events) -> Result<Job> {
        let headers = self.headers_with(request.header("anthropic-version"), request.header("anthropic-beta"));
        let facts = request.model_facts();
        let is_count = request.endpoint != MESSAGES;
        let mut tuning = if is_count { TextRequest::default() } else { apply_defaults(&mut request) };
        fit_reasoning(&mut request, &mut tuning, &facts, is_count, out)?;
        if !headers.allow_sampling() {
            leave_out_sampling(&mut request, "this version of the API has none", out);
        }

        let purpose = if is_count { Purpose::Count } else { Purpose::Answer };
        let path = self.path(&config, purpose, request.model.as_deref(), request.stream)?;
        if !self.names_model_in_body(purpose) {
            request.remove("model");
        }
        request.fill("anthropic_version", headers.version_in_body());
        let http = headers.add_to(config.post(&path, request.take_json()));
        Ok(if is_count {
            Job::relay(http, false, Document("\"input_tokens\""))
        } else {
            Job::relay(http, request.stream, Message::new(config.provider_type))
        })
    }
}

/// Gives the defaults that depend on the model, as a request.
fn apply_defaults(request: &mut RelayRequest) -> TextRequest {
    let defaults = request.defaults();
    request.fill("max_tokens", defaults.max_output_tokens);
    request.fill("temperature", defaults.temperature);
    request.fill("top_p", defaults.top_p);
    request.fill("stop_sequences", defaults.stop);
    let mut tuning = TextRequest::default();
    let has_effort = request.text("output_config").is_some_and(|config| config.contains("\"effort\""));
    if !request.has("thinking") && !has_effort {
        tuning.reasoning_effort = defaults.reasoning_effort;
        tuning.reasoning_budget = defaults.reasoning_budget;
    }
    tuning
}

/// Writes a default effort or budget, and says in the model's own way that thinking is off.
fn fit_reasoning(
    request: &mut RelayRequest,
    tuning: &mut TextRequest,
    facts: &ModelFacts,
    is_count: bool,
    out: &mut Events,
) -> Result<()> {
    tuning.max_output_tokens = request.get("max_tokens");
    let choice = request.get::<Choice>("tool_choice");
    tuning.tool_choice = choice.filter(|choice| matches!(&*choice.kind, "any" | "tool")).map(|_| ToolChoice::Required);

    let reasoning = claude::fit(tuning, facts, out)?;
    let respelled = request.text("thinking").and_then(|given| respell_off(given, facts, out));
    if let Some(thinking) = respelled.or(reasoning.thinking) {
        request.set("thinking", Raw(json::object(|object| thinking.write(object))));
        if reasoning.is_on() {
            leave_out_sampling(request, "it can't be set while the model reasons", out);
        }
    }
    if let Some(effort) = &reasoning.effort {
        request.fill_from(&json::object(|object| _ = object.object("output_config").field("effort", effort)));
    }
    if !is_count && !request.has("max_tokens") {
        let limit = fallback_limit(facts, &reasoning);
        request.set("max_tokens", limit);
        out.warn("changed-setting", format!("`max_tokens` was set to {limit}, since this vendor requires it"));
    }
    Ok(())
}

fn leave_out_sampling(request: &mut RelayRequest, reason: &str, out: &mut Events) {
    for name in ["temperature", "top_p", "top_k"] {
        request.leave_out(name, reason, out);
    }
}
