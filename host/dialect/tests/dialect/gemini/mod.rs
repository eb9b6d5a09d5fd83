mod answers;
mod embeddings;
mod requests;
mod signatures;

use serde_json::json;
use tolmach_core::{ErrorCode, ToolCall};
use tolmach_dialect::gemini::{self, Framing};

use crate::*;

fn generate(body: &[u8], context: &Context) -> Result<Call> {
    gemini::generate_content(body, "p/m", context)
}

fn stream(body: &[u8], context: &Context) -> Result<Call> {
    gemini::stream_generate_content(body, "p/m", Framing::Events, context)
}

fn hi(fields: Value) -> Value {
    with(json!({"contents": [{"role": "user", "parts": [{"text": "Hi"}]}]}), fields)
}

fn with_thoughts() -> Value {
    hi(json!({"generationConfig": {"thinkingConfig": {"includeThoughts": true}}}))
}

fn tool_call(id: &str, arguments: &str) -> ToolCall {
    ToolCall { id: id.into(), name: "f".into(), arguments: arguments.into() }
}

fn parts_of(chunk: &Value) -> &Value {
    &chunk["candidates"][0]["content"]["parts"]
}

#[track_caller]
fn code_of(endpoint: Endpoint, body: Value) -> ErrorCode {
    read_for("other", endpoint, body).err().expect("a refusal").code
}
