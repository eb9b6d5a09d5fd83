//! An adapter that misbehaves on request.
//!
//! The prompt names a [`Trick`] in JSON. Any other prompt is handled honestly: it is posted to `/chat`, and the
//! response's body is the answer. It is written on the raw bindings, since the SDK would not let it do these things.
#![cfg(target_arch = "wasm32")]
#![allow(missing_docs, unsafe_code, clippy::undocumented_unsafe_blocks)]

mod events;
mod files;
mod hoard;
mod http;
mod subscriptions;
mod tricks;

use std::cell::RefCell;

use exports::tolmach::adapter::{base, models, text};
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
             world rogue { include tolmach:adapter/chat-adapter@0.1.0; export tolmach:adapter/models@0.1.0; }",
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

/// Asks for the exchange in the option `token`, if there is one, and for no file.
fn ask_for_exchange(config: &Config, asks: &mut base::Asks) {
    let options: serde_json::Value = serde_json::from_str(&config.options).unwrap_or_default();
    if let Some(exchange) = options.get("token") {
        asks.auth = Some(base::Auth { scheme: "token".into(), name: None, prefix: None });
        asks.extra.push(("tolmach/token".into(), exchange.to_string()));
        asks.files.clear();
        asks.limits.clear();
    }
}

impl base::Guest for Rogue {
    fn describe(config: Config) -> base::Description {
        fetch_if_asked(&config, "describe");
        let mut description = base::Description {
            kind: "rogue".into(),
            version: "1\x1b[2J".into(),
            jobs: vec!["text".into(), "models".into(), "speech".into()],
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
            extra: Vec::new(),
        };
        ask_for_exchange(&config, &mut description.asks);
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

impl Drop for Answer {
    fn drop(&mut self) {
        tricks::spin();
    }
}
