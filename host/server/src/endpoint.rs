//! The paths that are served.

use http::{HeaderMap, Method};
use tolmach_dialect::Dialect;

/// Where one model is found, under its name.
pub const MODEL_PREFIX: &str = "/v1/models/";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endpoint {
    Chat,
    Completions,
    Responses,
    InputTokens,
    Compact,
    Embeddings,
    Speech,
    Transcriptions,
    Images,
    Messages,
    CountTokens,
    Models,
    Metrics,
    Health,
    Ready,
    Unknown,
}

const PATHS: [(&str, Endpoint); 15] = [
    ("/v1/chat/completions", Endpoint::Chat),
    ("/v1/messages", Endpoint::Messages),
    ("/v1/responses", Endpoint::Responses),
    ("/v1/responses/input_tokens", Endpoint::InputTokens),
    ("/v1/responses/compact", Endpoint::Compact),
    ("/v1/completions", Endpoint::Completions),
    ("/v1/embeddings", Endpoint::Embeddings),
    ("/v1/audio/speech", Endpoint::Speech),
    ("/v1/audio/transcriptions", Endpoint::Transcriptions),
    ("/v1/images/generations", Endpoint::Images),
    ("/v1/messages/count_tokens", Endpoint::CountTokens),
    ("/v1/models", Endpoint::Models),
    ("/metrics", Endpoint::Metrics),
    ("/healthz", Endpoint::Health),
    ("/readyz", Endpoint::Ready),
];

impl Endpoint {
    pub fn at(path: &str) -> Self {
        let other = if path.starts_with(MODEL_PREFIX) { Self::Models } else { Self::Unknown };
        PATHS.iter().find(|(known, _)| *known == path).map_or(other, |(_, endpoint)| *endpoint)
    }

    /// Its name in metrics and logs. It never holds anything that a client wrote.
    pub fn label(self) -> &'static str {
        PATHS.iter().find(|(_, endpoint)| *endpoint == self).map_or("unknown", |(path, _)| path)
    }

    pub fn method(self) -> Method {
        match self {
            Self::Models | Self::Metrics | Self::Health | Self::Ready => Method::GET,
            _ => Method::POST,
        }
    }

    /// Both dialects list models at one path, and only Anthropic's clients name a version.
    pub fn dialect(self, headers: &HeaderMap) -> Dialect {
        match self {
            Self::Messages | Self::CountTokens => Dialect::Anthropic,
            Self::Models | Self::Unknown if headers.contains_key("anthropic-version") => Dialect::Anthropic,
            _ => Dialect::OpenAi,
        }
    }
}
