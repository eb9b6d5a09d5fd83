//! ElevenLabs: text to speech, and the list of its models.

mod speech;

use serde::Deserialize;
use tolmach_sdk::{Adapter, Auth, Config, Description, Model, Models, Result, export, http::Io, json};

export!(ElevenLabs: speech, models);

/// The adapter's options.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ElevenLabs {
    /// The id of the voice for requests that name none.
    voice: Option<String>,
}

impl Adapter for ElevenLabs {
    const KIND: &str = "elevenlabs";

    fn describe(&self, _: &Config) -> Description {
        Description::new(env!("CARGO_PKG_VERSION"))
            .base_url("https://api.elevenlabs.io")
            .auth(Auth::header("xi-api-key", None))
            .route("speech", "POST /v1/text-to-speech/{voice}")
            .route("speech", "POST /v1/text-to-speech/{voice}/stream")
            .route("models", "GET /v1/models")
    }
}

impl Models for ElevenLabs {
    fn list_models(self, config: Config, io: &mut Io) -> Result<Vec<Model>> {
        #[derive(Deserialize)]
        struct Entry {
            model_id: String,
            name: Option<String>,
            can_do_text_to_speech: Option<bool>,
        }
        let entries: Vec<Entry> = json::parse(&io.fetch(config.get("/v1/models"))?)?;
        let speaking = entries.into_iter().filter(|entry| entry.can_do_text_to_speech != Some(false));
        Ok(speaking.map(|entry| Model { id: entry.model_id, name: entry.name, ..Model::default() }).collect())
    }
}
