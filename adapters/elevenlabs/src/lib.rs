//! ElevenLabs: text to speech, and the list of its models.

mod voices;

use serde::Deserialize;
use tolmach_sdk::{
    Adapter, Auth, Config, Description, Error, Events, Job, Model, Models, Options, Result, Speech, SpeechRequest,
    export,
    http::{self, Io},
    json, media,
};

const MIN_SPEED: f64 = 0.7;
const MAX_SPEED: f64 = 1.2;
/// The caller's fields that belong in the query.
const IN_QUERY: [&str; 3] = ["enable_logging", "optimize_streaming_latency", "output_format"];

export!(ElevenLabs: speech, models);

/// The adapter's options.
#[derive(Default, Deserialize, Options)]
#[serde(default)]
pub struct ElevenLabs {
    /// The id of the voice for requests that name none.
    voice: Option<String>,
}

impl Adapter for ElevenLabs {
    const KIND: &str = "elevenlabs";

    fn describe(&self, _: &Config) -> Description {
        Description::new(env!("CARGO_PKG_VERSION"))
            .options::<Self>()
            .base_url("https://api.elevenlabs.io")
            .auth(Auth::header("xi-api-key", None))
            .route("speech", "POST /v1/text-to-speech/{voice}")
            .route("speech", "POST /v1/text-to-speech/{voice}/stream")
            .route("speech", "GET /v2/voices")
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

impl Speech for ElevenLabs {
    fn speak(self, config: Config, mut request: SpeechRequest, out: &mut Events) -> Result<Job> {
        out.ignore([("instructions", request.instructions.is_some())]);
        let speed = request.speed.map(|speed| speed.clamp(MIN_SPEED, MAX_SPEED));
        if speed != request.speed {
            let message = format!("`speed` was brought within {MIN_SPEED} to {MAX_SPEED}, the vendor's range");
            out.warn("changed-setting", message);
        }
        let mut query = take_query(&config, &mut request)?;
        let format = match query.iter().position(|(name, _)| name == "output_format") {
            Some(place) => Some(query.remove(place).1),
            None => request.format.as_deref().map(output_format).transpose()?.map(Into::into),
        };
        request.speed = speed;
        let named = request.voice.take().or(self.voice);
        let speaking = Speaking { config, request, format, query };
        match named {
            Some(voice) => speaking.with(&voice),
            None => voices::with_default(speaking),
        }
    }
}

/// A request that lacks only its voice.
struct Speaking {
    config: Config,
    request: SpeechRequest,
    format: Option<String>,
    query: Vec<(String, String)>,
}

impl Speaking {
    fn with(&self, voice: &str) -> Result<Job> {
        let Self { config, request, format, query } = self;
        if !http::is_plain_name(voice) {
            return Err(Error::invalid_request(format!("`{voice}` is not the id of a voice")));
        }
        let body = config.json(request, |body| {
            body.field("text", &request.text)
                .field("model_id", &request.model)
                .field("language_code", &request.language);
            if request.speed.is_some() {
                body.object("voice_settings").field("speed", request.speed);
            }
            Ok(())
        })?;
        let codec = format.as_deref().and_then(|format| format.split('_').next()).unwrap_or("mp3");
        // A WAV file begins with its length, so the vendor can't stream one.
        let path = format!("/v1/text-to-speech/{voice}{}", if codec == "wav" { "" } else { "/stream" });
        let http = config.post(&path, body).query("output_format", format.as_ref());
        let http = query.iter().fold(http, |http, (name, value)| http.query(name, Some(value)));
        Ok(Job::audio(http, media::type_of_format(codec).unwrap_or("audio/*")))
    }
}

fn take_query(config: &Config, request: &mut SpeechRequest) -> Result<Vec<(String, String)>> {
    let fields = config.vendor_fields(request)?.into_iter().filter(|(name, _)| IN_QUERY.contains(&&**name));
    let query = fields.filter_map(|(name, value)| Some((name.into(), json::plain(value)?))).collect();
    for (_, object) in request.extra.iter_mut().filter(|(key, _)| *key == config.provider_type) {
        *object = json::retain(object, |name| !IN_QUERY.contains(&name));
    }
    Ok(query)
}

/// The vendor names a codec, a sample rate and a bit rate. Raw samples come at 24 kHz, as they do from other vendors.
fn output_format(format: &str) -> Result<&str> {
    Ok(match format {
        "mp3" => "mp3_44100_128",
        "opus" | "ogg" => "opus_48000_64",
        "pcm" => "pcm_24000",
        "wav" => "wav_24000",
        own if own.contains('_') => own,
        _ => return Err(Error::unsupported(format!("this vendor has no `{format}`: use mp3, opus, pcm or wav"))),
    })
}
