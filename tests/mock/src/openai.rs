//! Replies on OpenAI's Chat Completions wire.

use serde_json::{Value, json};

use crate::Reply;

/// A chunk with this delta.
pub fn delta(delta: Value) -> Value {
    json!({"id": "chatcmpl-1", "model": "m", "choices": [{"index": 0, "delta": delta, "finish_reason": null}]})
}

/// A chunk with a piece of text.
pub fn text(text: &str) -> Value {
    delta(json!({"content": text}))
}

/// Ends a stream properly, with no usage.
pub fn finish(reply: Reply, reason: &str) -> Reply {
    let last =
        json!({"id": "chatcmpl-1", "model": "m", "choices": [{"index": 0, "delta": {}, "finish_reason": reason}]});
    reply.data(last).data("[DONE]")
}

/// A whole streamed answer of these pieces.
pub fn streamed(pieces: &[&str]) -> Reply {
    finish(pieces.iter().fold(Reply::sse(), |reply, piece| reply.data(text(piece))), "stop")
}

/// An error response.
pub fn error(status: u16, code: &str, message: &str) -> Reply {
    Reply::json(status, json!({"error": {"message": message, "type": code, "param": null, "code": code}}))
}
