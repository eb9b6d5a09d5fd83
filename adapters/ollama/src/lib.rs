//! Ollama's own API.

mod chat;
mod embedding;
mod models;
mod reply;
mod request;
#[cfg(test)]
mod tests;

use serde::Deserialize;
use tolmach_sdk::{
    http::Response,
    json::{Object, RawValue},
    *,
};

const CAPABILITIES: [&str; 8] =
    ["streaming", "tools", "parallel-tools", "image-input", "json-object", "json-schema", "reasoning", "raw-prompt"];

/// A model can take minutes to load, and the server is silent while the model writes a tool call.
const TIMEOUT_SECONDS: u64 = 900;

/// The adapter, and its options.
#[derive(Default, Deserialize, Options)]
#[serde(default)]
pub struct Ollama {
    /// Settings by their names in a Modelfile, such as `num_ctx`. A request's own win.
    #[option(schema = r#"{"type": "object"}"#)]
    parameters: Option<Box<RawValue>>,
    /// How long the model stays loaded: seconds, or a text such as `30m`.
    keep_alive: Option<Box<RawValue>>,
    /// Whether an answer that fills the context may push the prompt out of it. It is unsent by default, since the
    /// server reloads a model whenever two clients differ on it.
    shift: Option<bool>,
    /// Says that the models' templates continue a last message of the assistant's. Others would answer it afresh.
    prefill: bool,
}

export!(Ollama: text, models, embedding);

impl Adapter for Ollama {
    const KIND: &str = "ollama";

    fn describe(&self, config: &Config) -> Description {
        let is_cloud = config.base_url.as_deref().is_some_and(|url| url.split('/').nth(2) == Some("ollama.com"));
        Description::new(env!("CARGO_PKG_VERSION"))
            .options::<Self>()
            .capabilities(CAPABILITIES.into_iter().chain(self.prefill.then_some("prefill")))
            .capabilities([if is_cloud { "schemas/ollama-cloud" } else { "schemas/ollama" }])
            .capabilities(["top-k", "min-p", "presence-penalty", "frequency-penalty", "repetition-penalty"])
            .capabilities(["logprobs", "suffix"])
            .base_url("http://localhost:11434")
            .route("text", "POST /api/chat")
            .route("text", "POST /api/generate")
            .route("text", "GET /api/tags")
            .route("text", "POST /api/show")
            .route("models", "GET /api/tags")
            .route("embedding", "POST /api/embed")
            .auth(Auth::bearer())
            .limit("timeouts.first_token", TIMEOUT_SECONDS)
            .limit("timeouts.idle", TIMEOUT_SECONDS)
    }

    fn validate(&self, _: &Config) -> Vec<Problem> {
        let mut problems = Vec::new();
        if self.parameters.as_ref().is_some_and(|parameters| json::fields(parameters.get()).is_none()) {
            problems.push(Problem::new("options.parameters", "must be a mapping"));
        }
        if self.keep_alive.as_ref().is_some_and(|time| time.get().starts_with(['{', '[', 't', 'f'])) {
            problems.push(Problem::new("options.keep_alive", "must be a number of seconds, or a text such as `30m`"));
        }
        problems
    }

    fn classify(response: &Response, body: &str) -> Error {
        let mut error = Error::from(VendorError::parse(body).status(response.status()));
        if body.starts_with("404 page not found") {
            error.message = "Ollama has no such path: its `base_url` ends before `/v1` or `/api`".into();
        }
        error
    }
}

impl Ollama {
    /// Writes what every job sends. `settings` is an object of the request's own parameters.
    fn common(&self, body: &mut Object, settings: &str) {
        // By default the server cuts an over-long input and says nothing.
        body.field("truncate", false).field("keep_alive", &self.keep_alive);
        if settings != "{}" || self.parameters.is_some() {
            body.object("options").merge(settings).merge(self.parameters.as_deref().map_or("{}", RawValue::get));
        }
    }
}
