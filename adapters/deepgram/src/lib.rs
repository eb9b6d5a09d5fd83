//! Deepgram: transcription of recorded audio, and the list of its models.

mod listen;

use std::collections::BTreeSet;

use serde::Deserialize;
use tolmach_sdk::{Adapter, Auth, Config, Description, Model, Models, Result, export, http::Io, json};

export!(Deepgram: transcription, models);

/// The adapter. It has no options.
#[derive(Default, Deserialize)]
pub struct Deepgram {}

impl Adapter for Deepgram {
    const KIND: &str = "deepgram";

    fn describe(&self, _: &Config) -> Description {
        Description::new(env!("CARGO_PKG_VERSION"))
            .capabilities(["word-timestamps"])
            .base_url("https://api.deepgram.com")
            .auth(Auth::header("authorization", Some("Token ")))
            .route("transcription", "POST /v1/listen")
            .route("models", "GET /v1/models")
            .limit("timeouts.first_token", 1200)
    }
}

impl Models for Deepgram {
    fn list_models(self, config: Config, io: &mut Io) -> Result<Vec<Model>> {
        #[derive(Deserialize)]
        struct Entry {
            canonical_name: Option<String>,
            /// Whether it takes recordings, and not only live audio.
            batch: Option<bool>,
        }
        let entries: Vec<Entry> = json::field(&io.fetch(config.get("/v1/models"))?, "stt")?;
        let names =
            entries.into_iter().filter(|entry| entry.batch != Some(false)).filter_map(|entry| entry.canonical_name);
        // A model is listed once for each of its languages and versions.
        let mut seen = BTreeSet::new();
        Ok(names.filter(|name| seen.insert(name.clone())).map(|id| Model { id, ..Model::default() }).collect())
    }
}
