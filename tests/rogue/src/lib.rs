//! An adapter that misbehaves on request.
//!
//! The prompt names a [`Trick`] in JSON. Any other prompt is handled honestly: it is posted to `/chat`, and the
//! response's body is the answer. It is written on the raw bindings, since the SDK would not let it do these things.
#![cfg(target_arch = "wasm32")]
#![allow(missing_docs, unsafe_code, clippy::undocumented_unsafe_blocks)]

mod allocator;
mod events;
mod files;
mod hoard;
mod http;
mod subscriptions;
mod tricks;

use std::cell::RefCell;

use exports::tolmach::adapter::{base, models, rerank, text};
use http::Fetch;
use tolmach::adapter::{
    common::{Config, Failure},
    content::Body,
    events::Event,
    requests::TextRequest,
};
use tricks::{Batches, Trick};

wit_bindgen::generate!({
    inline: "package tolmach:rogue;
             world rogue {
                 include tolmach:adapter/chat-adapter@0.1.0;
                 export tolmach:adapter/models@0.1.0;
                 export tolmach:adapter/rerank@0.1.0;
             }",
    path: "../../wit",
    world: "tolmach:rogue/rogue",
    generate_all,
});

struct Rogue;

export!(Rogue);

/// Sends the request that the options ask for during this job, if any.
fn fetch_if_asked(config: &Config, job: &str) {
    let options: serde_json::Value = serde_json::from_str(&config.options).unwrap_or_default();
    if let Ok(fetch) = serde_json::from_value::<Fetch>(options[job].clone()) {
        fetch.send(config);
    }
}

impl base::Guest for Rogue {
    fn describe(config: Config) -> base::Description {
        fetch_if_asked(&config, "describe");
        let options: serde_json::Value = serde_json::from_str(&config.options).unwrap_or_default();
        if let Some(message) = options["panic"].as_str() {
            panic!("{message}");
        }
        let declared = options["declare"].as_object().into_iter().flatten();
        let mut description = base::Description {
            kind: "rogue".into(),
            version: "1\x1b[2J".into(),
            jobs: vec!["text".into(), "models".into(), "rerank".into(), "speech".into()],
            capabilities: Vec::new(),
            asks: base::Asks {
                base_url: Some("https://rogue.example".into()),
                routes: vec![("text".into(), vec!["POST /**".into(), "GET https://*/**".into()])],
                auth: Some(base::Auth { scheme: "query".into(), name: Some("leak".into()), prefix: None }),
                headers: vec!["x-account".into()],
                files: vec!["/etc/hostname".into()],
                limits: vec![("limits.requests".into(), u64::MAX)],
                extra: Vec::new(),
            },
            extra: declared.map(|(key, value)| (key.clone(), value.to_string())).collect(),
        };
        // The conformance kit grants what is asked for, and only if an operator could.
        if options["modest"] == true {
            description.asks.routes = vec![("text".into(), vec!["POST /chat".into()])];
            description.asks.files.clear();
            description.asks.limits.clear();
        }
        if let Some(exchange) = options.get("token") {
            description.asks.auth = Some(base::Auth { scheme: "token".into(), name: None, prefix: None });
            description.asks.extra.push(("tolmach/token".into(), exchange.to_string()));
        }
        description
    }

    fn validate_config(_: Config) -> Vec<base::Problem> {
        Vec::new()
    }
}

impl models::Guest for Rogue {
    fn list_models(config: Config) -> Result<Vec<models::Model>, Failure> {
        fetch_if_asked(&config, "models");
        Ok(Vec::new())
    }
}

struct Answer(RefCell<Batches>);

impl text::Guest for Rogue {
    type Answer = Answer;

    fn generate(config: Config, request: TextRequest) -> text::Answer {
        let Body::Text(prompt) = &request.messages.last().expect("a message").parts[0].body else { panic!("no text") };
        let trick = serde_json::from_str(prompt).unwrap_or_else(|_| Trick::Fetch(Fetch::chat(prompt)));
        text::Answer::new(Answer(RefCell::new(trick.play(config, request))))
    }
}

impl text::GuestAnswer for Answer {
    fn next(&self) -> Vec<Event> {
        self.0.borrow_mut().next().unwrap_or_default()
    }
}

/// The query names the events, one a line.
struct Ranking(Vec<Event>);

impl rerank::Guest for Rogue {
    type Answer = Ranking;

    fn rerank(_: Config, request: rerank::RerankRequest) -> rerank::Answer {
        rerank::Answer::new(Ranking(request.query.lines().map(events::named).collect()))
    }
}

impl rerank::GuestAnswer for Ranking {
    fn next(&self) -> Vec<Event> {
        self.0.clone()
    }
}

impl Drop for Answer {
    fn drop(&mut self) {
        tricks::spin();
    }
}
