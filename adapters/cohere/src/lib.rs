//! Version 2 of Cohere's API: chat, embeddings and reranking.

mod chat;
mod embedding;
mod models;
mod rerank;
mod usage;

use serde::Deserialize;
use tolmach_sdk::{http::Response, *};

const CAPABILITIES: [&str; 13] = [
    "streaming",
    "tools",
    "parallel-tools",
    "tool-choice",
    "image-input",
    "json-object",
    "json-schema",
    "reasoning",
    "top-k",
    "presence-penalty",
    "frequency-penalty",
    "logprobs",
    "schemas/cohere",
];

/// The adapter. It has no options.
#[derive(Default, Deserialize)]
pub struct Cohere {}

export!(Cohere: text, models, embedding, rerank);

impl Adapter for Cohere {
    const KIND: &str = "cohere";

    fn describe(&self, _: &Config) -> Description {
        Description::new(env!("CARGO_PKG_VERSION"))
            .capabilities(CAPABILITIES)
            .base_url("https://api.cohere.com")
            .route("text", "POST /v2/chat")
            .route("models", "GET /v1/models")
            .route("embedding", "POST /v2/embed")
            .route("rerank", "POST /v2/rerank")
            .auth(Auth::bearer())
    }

    /// Its errors have a sentence and no code.
    fn classify(response: &Response, body: &str) -> Error {
        let mut error = Error::from(VendorError::parse(body).status(response.status()));
        match response.status() {
            400 if error.message.contains("too many tokens") => error.code = ErrorCode::ContextLength,
            429 if error.message.contains("calls / month") => error.code = ErrorCode::Quota,
            498 => error.code = ErrorCode::Auth,
            _ => {}
        }
        error
    }
}
