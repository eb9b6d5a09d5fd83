//! The adapter with no wasm: bytes in, events out.

mod answers;
mod jobs;
mod requests;

use serde_json::{Value, json};
use tolmach_sdk::testing::{Harness, Outcome, Reply, prompt};

type Vendor = Harness<crate::OpenAi>;

/// A stream of these deltas, and then `stop`.
fn stream(deltas: Value) -> Reply {
    let chunks = deltas.as_array().unwrap().iter().map(|delta| json!({"choices": [{"delta": delta}]}));
    Reply::sse(chunks.chain([json!({"choices": [{"finish_reason": "stop"}]})]))
}

fn answer(reply: Reply) -> Outcome {
    Vendor::new([reply]).generate(prompt("Hi"))
}
