//! Offers the model a tool, and runs its calls until it answers.

use schemars::{JsonSchema, schema_for};
use serde::Deserialize;
use tolmach::{Host, Message, Provider, Request, Role, Tool, ToolCall, ToolResult};

const MAX_TURNS: usize = 5;

#[derive(Deserialize, JsonSchema)]
struct Place {
    city: String,
}

/// A model may write broken arguments. It is told why, so that it can try again.
fn weather(call: &ToolCall) -> ToolResult {
    match serde_json::from_str(&call.arguments) {
        Ok(Place { city }) => call.result(format!("12 degrees in {city}")),
        Err(error) => call.failure(error.to_string()),
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let host = Host::load().await?;
    let mut request = Request::prompt("How warm are Oslo, Lima and Cairo?");
    request.tools.push(Tool::function("weather", "Tells the weather in a city.", schema_for!(Place).to_value()));

    for _ in 0..MAX_TURNS {
        let answer = host.generate(request.clone()).answer().await?;
        let results: Vec<_> = answer.message.tool_calls().map(weather).collect();
        if results.is_empty() {
            println!("{}", answer.text());
            return Ok(());
        }
        // The whole message goes back, since the vendor may have signed its reasoning.
        request.messages.push(answer.message);
        request.messages.push(Message::new(Role::User, results));
    }
    Err(format!("the model gave no answer in {MAX_TURNS} turns").into())
}
