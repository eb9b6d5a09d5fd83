//! An adapter that exports all of version 0.1.0 of the contract. It stands for those that others have built.
//!
//! Its `wit` folder is the contract as it was released, and must never change.
#![cfg(target_arch = "wasm32")]
#![allow(missing_docs, unsafe_code, clippy::undocumented_unsafe_blocks)]

use exports::tolmach::adapter::{base, embedding, image, models, speech, text, tokens, transcription};
use tolmach::adapter::{
    common::{Config, Failure},
    events::{Event, Finish, FinishReason, Started, Vector},
    requests::{EmbeddingRequest, ImageRequest, SpeechRequest, TextRequest, TranscriptionRequest},
};

wit_bindgen::generate!({ path: "wit", world: "adapter" });

struct Released;

export!(Released);

impl base::Guest for Released {
    fn describe(_: Config) -> base::Description {
        base::Description {
            kind: "released".into(),
            version: "0.1.0".into(),
            jobs: ["text", "speech", "transcription", "image", "embedding", "models", "tokens"].map(Into::into).into(),
            capabilities: vec![],
            asks: base::Asks {
                base_url: None,
                routes: vec![],
                auth: None,
                headers: vec![],
                files: vec![],
                limits: vec![],
                extra: vec![],
            },
            extra: vec![],
        }
    }

    fn validate_config(config: Config) -> Vec<base::Problem> {
        Vec::from_iter(
            (config.options != "{}").then(|| base::Problem { setting: None, message: "it has no options".into() }),
        )
    }
}

impl models::Guest for Released {
    fn list_models(_: Config) -> Result<Vec<models::Model>, Failure> {
        let id = "m".into();
        let extra = vec![];
        Ok(vec![models::Model {
            id,
            name: None,
            context_tokens: Some(8),
            max_output_tokens: None,
            capabilities: None,
            extra,
        }])
    }
}

impl tokens::Guest for Released {
    fn count_tokens(_: Config, request: TextRequest) -> Result<u64, Failure> {
        Ok(request.messages.len() as u64)
    }
}

/// Gives the request's model back as the answer's id, so that a test sees values cross both ways.
struct Answer(Option<String>, Vec<Event>);

macro_rules! streamed {
    ($interface:ident::$function:ident($request:ty), $content:expr) => {
        impl $interface::Guest for Released {
            type Answer = Answer;

            fn $function(_: Config, request: $request) -> $interface::Answer {
                $interface::Answer::new(Answer(request.model, $content))
            }
        }

        impl $interface::GuestAnswer for Answer {
            fn next(&self) -> Vec<Event> {
                let started = Started { model: None, id: self.0.clone(), extra: vec![] };
                let finish = Finish { reason: FinishReason::Other, vendor: None, stop_sequence: None, extra: vec![] };
                [vec![Event::Started(started)], self.1.clone(), vec![Event::Done(finish)]].concat()
            }
        }
    };
}

streamed!(text::generate(TextRequest), vec![]);
streamed!(speech::speak(SpeechRequest), vec![]);
streamed!(transcription::transcribe(TranscriptionRequest), vec![]);
streamed!(image::draw(ImageRequest), vec![]);
streamed!(embedding::embed(EmbeddingRequest), vec![Event::Embedding(Vector { values: vec![0.5], extra: vec![] })]);
