//! Anthropic's Messages API, and the servers that copy it.

mod models;
mod relay;
mod reply;
mod request;
#[cfg(test)]
mod tests;
mod vertex;

use serde::Deserialize;
use tolmach_sdk::{http::Io, *};

use crate::{reply::Reply, request::Purpose};

const CAPABILITIES: [&str; 11] = [
    "streaming",
    "tools",
    "parallel-tools",
    "tool-choice",
    "image-input",
    "document-input",
    "json-schema",
    "reasoning",
    "prefill",
    "cache-hints",
    "top-k",
];

/// The kind of a part that holds one of the vendor's blocks, such as a tool that it ran.
const BLOCK: &str = "anthropic/block";

/// The adapter, and its options.
#[derive(Default, Deserialize, Options)]
#[serde(default)]
pub struct Anthropic {
    /// The `anthropic-version`. The default is `2023-06-01`, which still has `temperature` and which every copy knows.
    #[option(default = "2023-06-01")]
    version: Option<String>,
    /// Names for `anthropic-beta`.
    beta: Vec<String>,
    /// Whether the model takes a later system message, or needs it as the user's text. By default its facts tell.
    inline_system: Option<bool>,
    /// Whether the base URL is Anthropic's on Vertex AI.
    vertex: bool,
}

export!(Anthropic: text, models, tokens, relay);

impl Adapter for Anthropic {
    const KIND: &str = "anthropic";

    fn describe(&self, config: &Config) -> Description {
        let route = |method, path| format!("{method} {}{path}", request::prefix(config));
        let description = Description::new(env!("CARGO_PKG_VERSION"))
            .options::<Self>()
            .capabilities(CAPABILITIES)
            .capabilities(["schemas/anthropic"])
            .relays(relay::ENDPOINTS)
            .base_url("https://api.anthropic.com")
            .route("text", &route("POST", "/messages"))
            .route("tokens", &route("POST", "/messages/count_tokens"))
            .route("models", &route("GET", "/models"))
            .auth(Auth::header("x-api-key", None))
            .header("anthropic-version")
            .header("anthropic-beta");
        if self.vertex { vertex::describe(description) } else { description }
    }

    fn validate(&self, _: &Config) -> Vec<Problem> {
        let words =
            self.version.iter().map(|word| ("version", word)).chain(self.beta.iter().map(|word| ("beta", word)));
        let problem = |(name, _)| Problem::new(format!("options.{name}"), request::HEADER_RULE);
        words.filter(|(_, word)| !request::is_header_word(word)).map(problem).collect()
    }
}

impl Text for Anthropic {
    fn generate(self, config: Config, request: TextRequest, out: &mut Events) -> Result<Job> {
        // llama.cpp repeats the prefill in a whole answer. Claude never does, so its words are never touched.
        let may_echo = || !request.stream && !request.model_facts().is_claude();
        let echo = request.prefill.as_deref().filter(|_| may_echo()).map(|prefill| prefill.trim_end().into());
        out.split_think_tags(&request);
        let request = self.request(&config, request, Purpose::Answer, out)?;
        let reply = Reply::new(config.provider_type, echo).holding_calls(request::may_abandon_blocks(&request));
        Ok(Job::exchange(request, reply))
    }
}

impl Tokens for Anthropic {
    fn count_tokens(self, config: Config, request: TextRequest, io: &mut Io) -> Result<u64> {
        let request = self.request(&config, request, Purpose::Count, &mut Events::default())?;
        json::field(&io.fetch(request)?, "input_tokens")
    }
}
