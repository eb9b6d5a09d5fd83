//! The traits that an author implements: [`Adapter`], and one for each job.

use serde::de::DeserializeOwned;

use crate::{
    Config, Description, EmbeddingRequest, Error, Events, ImageRequest, Job, Model, Problem, RelayRequest, Result,
    SpeechRequest, TextRequest, TranscriptionRequest, VendorError,
    http::{Io, Response},
};

/// An adapter. Its fields are its `options`, from which it is deserialised for each call.
///
/// One with no options is `struct Acme {}`. Mark it `#[serde(default)]` unless an option is required.
pub trait Adapter: DeserializeOwned + Default + 'static {
    /// The wire protocol's name, which is also the namespace of the adapter's `custom` values.
    const KIND: &'static str;

    /// What the adapter can do and what it asks for. With options that don't parse, `self` is the default.
    fn describe(&self, config: &Config) -> Description;

    /// Whatever is wrong beyond unknown options, options of the wrong type and a missing base URL.
    fn validate(&self, _config: &Config) -> Vec<Problem> {
        Vec::new()
    }

    /// The error in a response whose status is not 2xx.
    fn classify(response: &Response, body: &str) -> Error {
        VendorError::parse(body).status(response.status()).into()
    }
}

/// Chat and text completion: `text` in [`export!`](crate::export).
pub trait Text: Adapter {
    /// Plans the call. Other adapters' custom parts have already been dropped from the request.
    fn generate(self, config: Config, request: TextRequest, out: &mut Events) -> Result<Job>;
}

/// Text to speech: `speech` in [`export!`](crate::export).
pub trait Speech: Adapter {
    /// Plans the call. The audio is one media block.
    fn speak(self, config: Config, request: SpeechRequest, out: &mut Events) -> Result<Job>;
}

/// Speech to text: `transcription` in [`export!`](crate::export).
pub trait Transcription: Adapter {
    /// Plans the call. The words are one text block.
    fn transcribe(self, config: Config, request: TranscriptionRequest, out: &mut Events) -> Result<Job>;
}

/// Pictures from a prompt: `image` in [`export!`](crate::export).
pub trait Image: Adapter {
    /// Plans the call. Each picture is a media block.
    fn draw(self, config: Config, request: ImageRequest, out: &mut Events) -> Result<Job>;
}

/// Vectors for texts: `embedding` in [`export!`](crate::export).
pub trait Embedding: Adapter {
    /// Plans the call, usually with [`Job::batches`].
    fn embed(self, config: Config, request: EmbeddingRequest, out: &mut Events) -> Result<Job>;
}

/// The vendor's models: `models` in [`export!`](crate::export).
pub trait Models: Adapter {
    /// Every model, usually through [`Io::pages`].
    fn list_models(self, config: Config, io: &mut Io) -> Result<Vec<Model>>;
}

/// The size of a prompt: `tokens` in [`export!`](crate::export).
pub trait Tokens: Adapter {
    /// The exact number of input tokens, usually through [`Io::fetch`].
    fn count_tokens(self, config: Config, request: TextRequest, io: &mut Io) -> Result<u64>;
}

/// Requests from clients of the vendor's own wire: `relay` in [`export!`](crate::export). See [`relay`](crate::relay).
pub trait Relay: Adapter {
    /// Plans the call, for one of the endpoints that the description [relays](Description::relays).
    fn relay(self, config: Config, request: RelayRequest, out: &mut Events) -> Result<Job>;
}
