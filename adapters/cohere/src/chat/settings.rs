//! The tuning values, the reasoning and the form of the answer.

use std::fmt::Display;

use tolmach_sdk::{
    json::{Object, Raw},
    *,
};

pub fn write(body: &mut Object, request: &TextRequest, out: &mut Events) {
    let sampling = request.sampling();
    body.field("max_tokens", request.max_output_tokens).field("temperature", request.temperature);
    body.field("stop_sequences", &request.stop).field("seed", request.seed);
    body.field("p", within("top_p", request.top_p, (0.01, 0.99), out));
    body.field("k", within("top_k", sampling.top_k, (0, 500), out));
    for (name, penalty) in
        [("presence_penalty", sampling.presence_penalty), ("frequency_penalty", sampling.frequency_penalty)]
    {
        body.field(name, within(name, penalty, (0.0, 1.0), out));
    }
    body.field("logprobs", sampling.logprobs.map(|_| true));
    out.ignore([("top_logprobs", sampling.logprobs.is_some_and(|alternatives| alternatives > 0))]);
    thinking(body, request, out);
    response_format(body, request, out);
}

pub fn stops_reasoning(request: &TextRequest) -> bool {
    request.reasoning_effort.as_deref() == Some("none") || request.reasoning_budget == Some(0)
}

/// Other vendors take wider ranges, and this one refuses what is outside its own.
fn within<T: Copy + PartialOrd + Display>(
    name: &str,
    value: Option<T>,
    (min, max): (T, T),
    out: &mut Events,
) -> Option<T> {
    let nearest = match value? {
        value if value < min => min,
        value if value > max => max,
        value => return Some(value),
    };
    out.warn("changed-setting", format!("`{name}` was set to {nearest}, the nearest that this vendor takes"));
    Some(nearest)
}

/// The host has turned an effort into a budget, if the model is known to reason.
fn thinking(body: &mut Object, request: &TextRequest, out: &mut Events) {
    if stops_reasoning(request) {
        body.object("thinking").field("type", "disabled");
    } else if request.reasoning_effort.is_some() || request.reasoning_budget.is_some() {
        out.ignore([("reasoning_effort", request.reasoning_effort.is_some())]);
        body.object("thinking").field("type", "enabled").field("token_budget", request.reasoning_budget);
    }
}

fn response_format(body: &mut Object, request: &TextRequest, out: &mut Events) {
    request.ignore_schema_description(out);
    let schema = match &request.response_format {
        None => return,
        Some(ResponseFormat::Custom(custom)) => {
            body.field("response_format", Raw(&custom.data));
            return;
        }
        Some(ResponseFormat::JsonObject) => None,
        Some(ResponseFormat::JsonSchema(schema)) => Some(Raw(&schema.schema)),
    };
    body.object("response_format").field("type", "json_object").field("json_schema", schema);
}
