//! What `chat --json` prints.

use serde::Serialize;
use serde_json::Value;
use tolmach::{
    Answer, Attempt, Citation, Error, Finish, Json, Logprob, Media, ToolCall, Usage, VendorsOwn, Warning, citations_in,
};

#[derive(Serialize)]
struct Summary<'a> {
    provider: &'a str,
    model: Option<&'a str>,
    text: String,
    reasoning: String,
    tool_calls: Vec<Call<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    media: Vec<&'a Media>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    citations: Vec<Citation>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    logprobs: &'a [Logprob],
    #[serde(flatten)]
    vendors_own: VendorsOwn<'a>,
    finish: &'a Finish,
    usage: &'a Usage,
    cost_usd: Option<f64>,
    warnings: &'a [Warning],
    attempts: &'a [Attempt],
}

pub fn answered(answer: &Answer) -> impl Serialize {
    let in_whole_text = |(citation, span): (&Citation, _)| Citation { span: Some(span), ..citation.clone() };
    Summary {
        provider: &answer.provider,
        model: answer.model.as_deref(),
        text: answer.text(),
        reasoning: answer.message.reasoning(),
        tool_calls: answer.message.tool_calls().map(tool_call).collect(),
        media: answer.message.media().collect(),
        citations: citations_in(&answer.message.parts).into_iter().map(in_whole_text).collect(),
        logprobs: &answer.logprobs,
        vendors_own: answer.vendors_own(),
        finish: &answer.finish,
        usage: &answer.usage,
        cost_usd: answer.cost_usd(),
        warnings: &answer.warnings,
        attempts: &answer.attempts,
    }
}

#[derive(Serialize)]
struct Failed<'a> {
    error: Error,
    /// What had arrived.
    text: String,
    usage: &'a Usage,
    warnings: &'a [Warning],
}

pub fn failed(error: Error, answer: &Answer) -> impl Serialize {
    Failed { error, text: answer.text(), usage: &answer.usage, warnings: &answer.warnings }
}

#[derive(Serialize)]
pub struct Call<'a> {
    id: &'a str,
    name: &'a str,
    /// As the model wrote them, so that long numbers stay exact. If they aren't JSON, they are given as a string.
    arguments: Json,
}

pub fn tool_call(call: &ToolCall) -> Call<'_> {
    let written = if call.arguments.trim().is_empty() { "{}" } else { &call.arguments };
    // Valid JSON has line breaks only between its tokens, so it can do without them.
    let one_line = written.parse::<Json>().and_then(|json| json.as_str().replace(['\r', '\n'], "").parse());
    Call { id: &call.id, name: &call.name, arguments: one_line.unwrap_or_else(|_| Value::from(written).into()) }
}
