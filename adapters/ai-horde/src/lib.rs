//! AI Horde, where volunteers' machines take text and image jobs from a queue.
//!
//! It is the example of a vendor whose jobs are submitted and then polled: see `queue.rs`.

mod image;
mod queue;
mod text;

use serde::Deserialize;
use tolmach_sdk::{
    Adapter, Auth, Config, Description, Model, Models, Options, Problem, Result, export,
    http::{Io, Request},
    json,
    template::{Template, Variables},
};

export!(Horde: text, image, models);

/// The adapter's options.
#[derive(Deserialize, Options)]
#[serde(default)]
pub struct Horde {
    /// The name of a built-in chat template, or the Jinja source of another.
    template: Template,
    /// Further values for the template.
    variables: Variables,
    /// What ends the model's turn in a chat. A built-in template has its own.
    stop: Option<Vec<String>>,
    /// The wait between two polls. The vendor allows one a second.
    poll_ms: u32,
}

impl Default for Horde {
    fn default() -> Self {
        Self { template: Template::default(), variables: Variables::default(), stop: None, poll_ms: 2000 }
    }
}

impl Adapter for Horde {
    const KIND: &str = "ai-horde";

    fn describe(&self, _: &Config) -> Description {
        Description::new(env!("CARGO_PKG_VERSION"))
            .options::<Self>()
            .capabilities(["raw-prompt", "prefill", "top-k", "min-p", "repetition-penalty"])
            .base_url("https://aihorde.net/api")
            .auth(Auth::header("apikey", None))
            .header("client-agent")
            .route("text", "POST /v2/generate/text/async")
            .route("text", "GET /v2/generate/text/status/{id}")
            .route("text", "DELETE /v2/generate/text/status/{id}")
            .route("image", "POST /v2/generate/async")
            .route("image", "GET /v2/generate/check/{id}")
            .route("image", "GET /v2/generate/status/{id}")
            .route("image", "DELETE /v2/generate/status/{id}")
            .route("models", "GET /v2/status/models")
            .limit("limits.requests", 3700)
    }

    fn validate(&self, _: &Config) -> Vec<Problem> {
        Vec::from_iter((self.poll_ms == 0).then(|| Problem::new("options.poll_ms", "must be at least 1")))
    }
}

impl Models for Horde {
    fn list_models(self, config: Config, io: &mut Io) -> Result<Vec<Model>> {
        #[derive(Deserialize)]
        struct Entry {
            name: String,
        }
        let mut models = Vec::new();
        for kind in ["text", "image"] {
            let body = io.fetch(with_client_agent(config.get("/v2/status/models").query("type", Some(kind))))?;
            let entries: Vec<Entry> = json::parse(&body)?;
            models.extend(entries.into_iter().map(|entry| Model { id: entry.name, ..Model::default() }));
        }
        Ok(models)
    }
}

/// The vendor asks each client for its name, its version and a contact.
fn with_client_agent(request: Request) -> Request {
    request.header("client-agent", concat!("tolmach:", env!("CARGO_PKG_VERSION"), ":unknown"))
}
