//! The JSON Schema of all that crosses between Rust and another language. `make types` turns it into their types.

mod tidy;
mod variants;

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};
use tolmach_core::{
    Answer, EmbeddingRequest, ErrorDetails, Event, History, ImageRequest, JobKind, Model, Request, RerankRequest,
    SpeechRequest, TokenCount, TranscriptionRequest,
};

const DEFINITIONS: &str = "#/definitions/";

/// The definitions of some types, and of all that they hold.
macro_rules! definitions {
    ($settings:expr; $($type:ty),* $(,)?) => {{
        let mut generator = $settings.into_generator();
        $(generator.subschema_for::<$type>();)*
        generator.take_definitions(false)
    }};
}

/// A schema with a definition for each type, under its name in Rust.
pub fn schema() -> Value {
    let settings = SchemaSettings::draft07();
    let inputs = definitions!(
        settings.clone().for_deserialize();
        Request, SpeechRequest, TranscriptionRequest, ImageRequest, EmbeddingRequest, RerankRequest, History,
    );
    let mut definitions: Map<String, Value> = definitions!(
        settings.clone().for_serialize();
        Event, Answer, ErrorDetails, Model, TokenCount, JobKind,
    );
    // A type that goes both ways is described as it is read, which covers all that is written. So an answer's message
    // can go into the next request.
    definitions.extend(inputs);

    definitions.values_mut().for_each(tidy::tidy);
    variants::name_all(&mut definitions);
    definitions.sort_keys();
    json!({"$schema": settings.meta_schema, "definitions": definitions})
}
