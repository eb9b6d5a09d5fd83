//! OpenAI's Responses API, and the servers that copy it.

mod answer;
mod relay;
mod replay;
mod request;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use tolmach_sdk::{
    Adapter, Auth, Config, Description, Model, Models, Options, Result, export,
    http::{Io, Request},
    openai,
};

export!(Responses: text, models, tokens, relay);

/// The kind of a custom part whose data is an item as the wire has it, such as a search that the vendor ran.
const ITEM: &str = "openai-responses/item";

/// The adapter's options.
#[derive(Default, Deserialize, Options)]
#[serde(default)]
pub struct Responses {
    /// Whether the vendor keeps each response. It doesn't by default, but a relayed request is left to its client.
    store: Option<bool>,
    /// Asks for summaries of the reasoning. OpenAI refuses that to organisations that it has not verified.
    reasoning_summary: Option<Summary>,
    /// Whether the server counts tokens.
    #[option(default = true)]
    count_tokens: Option<bool>,
    /// Whether the model takes a later system message, or needs it as the user's text. By default its facts tell.
    inline_system: Option<bool>,
    /// Whether the model takes `prompt_cache_breakpoint`. By default its facts tell.
    cache_hints: Option<bool>,
    /// Azure's `api-version`.
    api_version: Option<String>,
    /// The `OpenAI-Organization` header.
    organization: Option<String>,
    /// The `OpenAI-Project` header.
    project: Option<String>,
}

#[derive(Clone, Copy, Deserialize, Options, Serialize)]
#[serde(rename_all = "lowercase")]
enum Summary {
    Auto,
    Concise,
    Detailed,
}

impl Adapter for Responses {
    const KIND: &str = "openai-responses";

    fn describe(&self, _: &Config) -> Description {
        let description = Description::new(env!("CARGO_PKG_VERSION"))
            .options::<Self>()
            .capabilities(["streaming", "tools", "parallel-tools", "tool-choice", "reasoning", "logprobs"])
            .capabilities(["image-input", "document-input", "json-object", "json-schema", "schemas/openai"])
            .relays([relay::RESPONSES, relay::COMPACT, relay::INPUT_TOKENS])
            .base_url("https://api.openai.com/v1")
            .auth(Auth::bearer())
            .header("openai-organization")
            .header("openai-project")
            .header("openai-beta")
            .header("x-codex-turn-state")
            .route("text", "POST /responses")
            .route("text", "POST /responses/compact")
            .route("models", "GET /models");
        match self.count_tokens {
            Some(false) => Description { jobs: vec!["text".into(), "models".into()], ..description },
            _ => description.route("tokens", "POST /responses/input_tokens"),
        }
    }
}

impl Models for Responses {
    fn list_models(self, config: Config, io: &mut Io) -> Result<Vec<Model>> {
        io.pages(|_| self.addressed(config.get("/models")), openai::model_page)
    }
}

impl Responses {
    fn addressed(&self, request: Request) -> Request {
        openai::addressed(request, &self.api_version, &self.organization, &self.project)
    }
}
