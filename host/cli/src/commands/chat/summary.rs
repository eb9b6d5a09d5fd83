//! What `chat --json` prints.

use serde::Serialize;
use serde_json::Value;
use tolmach::{Answer, Attempt, Citation, Error, Finish, Json, Media, ToolCall, Usage, Warning};

#[derive(Serialize)]
pub struct Summary<'a> {
    provider: &'a str,
    model: Option<&'a str>,
    text: String,
    reasoning: String,
    tool_calls: Vec<Call<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    media: Vec<&'a Media>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    citations: Vec<&'a Citation>,
    finish: &'a Finish,
    usage: &'a Usage,
    cost_usd: Option<f64>,
    warnings: &'a [Warning],
    attempts: &'a [Attempt],
}

impl<'a> Summary<'a> {
    pub fn of(answer: &'a Answer) -> Self {
        Self {
            provider: &answer.provider,
            model: answer.model.as_deref(),
            text: answer.text(),
            reasoning: answer.message.reasoning(),
            tool_calls: answer.message.tool_calls().map(Call::of).collect(),
            media: answer.message.media().collect(),
            citations: answer.message.parts.iter().flat_map(|part| &part.citations).collect(),
            finish: &answer.finish,
            usage: &answer.usage,
            cost_usd: answer.cost_usd(),
            warnings: &answer.warnings,
            attempts: &answer.attempts,
        }
    }
}

#[derive(Serialize)]
pub struct Failed<'a> {
    error: Error,
    /// What had arrived.
    text: String,
    usage: &'a Usage,
    warnings: &'a [Warning],
}

impl<'a> Failed<'a> {
    pub fn of(error: Error, answer: &'a Answer) -> Self {
        Self { error, text: answer.text(), usage: &answer.usage, warnings: &answer.warnings }
    }
}

#[derive(Serialize)]
pub struct Call<'a> {
    id: &'a str,
    name: &'a str,
    /// As the model wrote them, so that long numbers stay exact. If they aren't JSON, they are given as a string.
    arguments: Json,
}

impl<'a> Call<'a> {
    pub fn of(call: &'a ToolCall) -> Self {
        let written = if call.arguments.trim().is_empty() { "{}" } else { &call.arguments };
        // Valid JSON has line breaks only between its tokens, so it can do without them.
        let one_line = written.parse::<Json>().and_then(|json| json.as_str().replace(['\r', '\n'], "").parse());
        Self { id: &call.id, name: &call.name, arguments: one_line.unwrap_or_else(|_| Value::from(written).into()) }
    }
}
