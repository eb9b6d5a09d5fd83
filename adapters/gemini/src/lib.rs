//! Google's Gemini API: chat, token counts, images, embeddings and the model list.

mod chat;
mod embedding;
mod image;
mod models;
mod relay;
mod vertex;
mod wire;

use serde::Deserialize;
use tolmach_sdk::{Adapter, Auth, Config, Description, Options, export};

export!(Gemini: text, models, tokens, image, embedding, relay);

/// A function call arrives whole, after a silence as long as its writing.
const IDLE_SECONDS: u64 = 300;

/// The adapter, and its options.
#[derive(Default, Deserialize, Options)]
#[serde(default)]
pub struct Gemini {
    /// Whether the base URL is Google's on Vertex AI.
    vertex: bool,
}

impl Adapter for Gemini {
    const KIND: &str = "gemini";

    fn describe(&self, _: &Config) -> Description {
        let description = Description::new(env!("CARGO_PKG_VERSION"))
            .options::<Self>()
            .capabilities(["streaming", "tools", "parallel-tools", "tool-choice", "reasoning"])
            .capabilities(["image-input", "audio-input", "video-input", "document-input", "json-object", "json-schema"])
            .capabilities(["top-k", "presence-penalty", "frequency-penalty", "logprobs"])
            .capabilities(["schemas/gemini"])
            .relays(relay::ENDPOINTS.map(|(endpoint, _)| endpoint))
            .base_url("https://generativelanguage.googleapis.com/v1beta")
            .auth(Auth::header("x-goog-api-key", None))
            .route("text", "POST /models/{model}:generateContent")
            .route("text", "POST /models/{model}:streamGenerateContent")
            .route("models", "GET /models")
            .route("tokens", "POST /models/{model}:countTokens")
            .route("image", "POST /models/{model}:generateContent")
            .route("embedding", "POST /models/{model}:batchEmbedContents")
            .route("embedding", "POST /models/{model}:embedContent")
            .limit("timeouts.idle", IDLE_SECONDS);
        if self.vertex { vertex::describe(description) } else { description }
    }
}
