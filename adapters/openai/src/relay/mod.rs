//! Requests from clients of this wire.

mod chat;
mod history;
mod media;
mod watcher;

use tolmach_sdk::{
    Config, Events, Job, Relay, RelayRequest, Result,
    http::{Payload, Request},
    relay::decline,
};

use crate::OpenAi;

const CHAT: &str = "openai/chat-completions";
const EMBEDDINGS: &str = "openai/embeddings";
const SPEECH: &str = "openai/speech";
const TRANSCRIPTIONS: &str = "openai/transcriptions";
const IMAGES: &str = "openai/image-generations";
const EDITS: &str = "openai/image-edits";
pub const ENDPOINTS: [&str; 6] = [CHAT, EMBEDDINGS, SPEECH, TRANSCRIPTIONS, IMAGES, EDITS];

impl Relay for OpenAi {
    fn relay(self, config: Config, request: RelayRequest, out: &mut Events) -> Result<Job> {
        match request.endpoint.as_str() {
            CHAT => self.relay_chat(&config, request, out),
            EMBEDDINGS => self.relay_embeddings(&config, request, out),
            SPEECH => Ok(self.relay_speech(&config, request)),
            TRANSCRIPTIONS => self.relay_transcription(&config, request, out),
            IMAGES => Ok(self.relay_images(&config, request, out)),
            EDITS => self.relay_edits(&config, request),
            _ => Err(decline("the endpoint is unknown")),
        }
    }
}

impl OpenAi {
    fn relayed(&self, config: &Config, path: &str, payload: Payload, request: &mut RelayRequest) -> Request {
        self.addressed(request.with_headers(config.post(path, payload)))
    }
}

/// Whether the provider is one of the presets, whose limits are known. Any server may stand behind the type `openai`,
/// so it is left to judge for itself.
pub fn is_preset(config: &Config) -> bool {
    !matches!(config.provider_type.as_str(), "openai" | "azure")
}
