//! The paths that are served.

use std::borrow::Cow;

use http::{Method, request::Parts};
use percent_encoding::percent_decode_str;
use tolmach_dialect::{Api, Dialect, gemini::Framing};

use crate::request;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endpoint {
    Api(Api),
    Models,
    Usage,
    Metrics,
    Health,
    Ready,
    Unknown,
}

/// Those under `/v1` are served without it too.
const PATHS: &[(&str, Endpoint)] = &[
    ("/v1/chat/completions", Endpoint::Api(Api::ChatCompletions)),
    ("/v1/messages", Endpoint::Api(Api::Messages)),
    ("/v1/responses", Endpoint::Api(Api::Responses)),
    ("/v1/responses/input_tokens", Endpoint::Api(Api::ResponsesInputTokens)),
    ("/v1/responses/compact", Endpoint::Api(Api::ResponsesCompact)),
    ("/v1/completions", Endpoint::Api(Api::Completions)),
    ("/v1/embeddings", Endpoint::Api(Api::Embeddings)),
    ("/v1/rerank", Endpoint::Api(Api::Rerank)),
    ("/v2/rerank", Endpoint::Api(Api::RerankV2)),
    ("/v1/audio/speech", Endpoint::Api(Api::Speech)),
    ("/v1/audio/transcriptions", Endpoint::Api(Api::Transcriptions)),
    ("/v1/images/generations", Endpoint::Api(Api::Images)),
    ("/v1/images/edits", Endpoint::Api(Api::ImageEdits)),
    ("/v1/messages/count_tokens", Endpoint::Api(Api::MessagesCountTokens)),
    ("/v1/models", Endpoint::Models),
    ("/v1/usage", Endpoint::Usage),
    ("/metrics", Endpoint::Metrics),
    ("/healthz", Endpoint::Health),
    ("/readyz", Endpoint::Ready),
];

/// Gemini's, which end in the name of a method. They are served under any of Google's versions, or none.
const MODEL_PATHS: [(&str, Endpoint); 5] = [
    ("/v1beta/models/{model}:generateContent", Endpoint::Api(Api::GenerateContent)),
    ("/v1beta/models/{model}:streamGenerateContent", Endpoint::Api(Api::StreamGenerateContent(Framing::Events))),
    ("/v1beta/models/{model}:countTokens", Endpoint::Api(Api::CountTokens)),
    ("/v1beta/models/{model}:embedContent", Endpoint::Api(Api::EmbedContent)),
    ("/v1beta/models/{model}:batchEmbedContents", Endpoint::Api(Api::BatchEmbedContents)),
];

/// The versions that only Google has.
const GOOGLE_VERSIONS: [&str; 2] = ["/v1beta", "/v1alpha"];

impl Endpoint {
    pub fn at(path: &str) -> Self {
        let fixed = PATHS.iter().find(|(known, _)| *known == path || known.strip_prefix("/v1") == Some(path));
        fixed.map(|(_, endpoint)| *endpoint).or_else(|| Some(under_models(path)?.0)).unwrap_or(Self::Unknown)
    }

    /// Its name in metrics and logs. It never holds anything that a client wrote.
    pub fn label(self) -> &'static str {
        PATHS.iter().chain(&MODEL_PATHS).find(|(_, endpoint)| *endpoint == self).map_or("unknown", |(path, _)| path)
    }

    pub fn method(self) -> Method {
        match self {
            Self::Models | Self::Usage | Self::Metrics | Self::Health | Self::Ready => Method::GET,
            _ => Method::POST,
        }
    }

    /// All dialects list models at one path, so there the rest of the request tells whose client it is.
    pub fn dialect(self, head: &Parts) -> Dialect {
        match self {
            Self::Api(api) => api.dialect(),
            Self::Models | Self::Unknown if head.headers.contains_key("anthropic-version") => Dialect::Anthropic,
            Self::Models | Self::Unknown if is_from_google_client(head) => Dialect::Gemini,
            _ => Dialect::OpenAi,
        }
    }
}

/// The model that a path names, or an empty text.
pub fn model_in(path: &str) -> Cow<'_, str> {
    percent_decode_str(under_models(path).map_or("", |(_, model)| model)).decode_utf8_lossy()
}

/// Splits `/VERSION/models/MODEL:METHOD`, where all but `/models` is optional. A model may hold slashes and colons.
fn under_models(path: &str) -> Option<(Endpoint, &str)> {
    let mut versions = GOOGLE_VERSIONS.into_iter().chain(["/v1", ""]);
    let rest = versions.find_map(|version| path.strip_prefix(version)?.strip_prefix("/models"))?;
    let name = if rest.is_empty() { rest } else { rest.strip_prefix('/')? };
    let method = MODEL_PATHS.iter().find_map(|(known, endpoint)| {
        let model = name.strip_suffix(known.rsplit_once(':')?.1)?;
        // Some HTTP libraries escape the colon.
        let model = [":", "%3A", "%3a"].into_iter().find_map(|colon| model.strip_suffix(colon))?;
        Some((*endpoint, model))
    });
    Some(method.unwrap_or((Endpoint::Models, name)))
}

fn is_from_google_client(head: &Parts) -> bool {
    GOOGLE_VERSIONS.iter().any(|version| head.uri.path().starts_with(version))
        || head.headers.contains_key("x-goog-api-key")
        || head.headers.contains_key("x-goog-api-client")
        || request::parameter(&head.uri, "key").is_some()
}
