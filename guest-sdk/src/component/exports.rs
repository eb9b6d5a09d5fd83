//! The generated traits, implemented for any exported adapter.

use std::cell::RefCell;

use super::{
    Exported,
    bindings::{
        base::exports::tolmach::adapter::base, embedding::exports::tolmach::adapter::embedding,
        image::exports::tolmach::adapter::image, models::exports::tolmach::adapter::models,
        relay::exports::tolmach::adapter::relay, speech::exports::tolmach::adapter::speech,
        text::exports::tolmach::adapter::text, tokens::exports::tolmach::adapter::tokens,
        transcription::exports::tolmach::adapter::transcription,
    },
    wasi::Wasi,
};
use crate::{
    Config, Description, Embedding, EmbeddingRequest, Event, Failure, Image, ImageRequest, Model, Models, Problem,
    Relay, RelayRequest, Speech, SpeechRequest, Text, TextRequest, Tokens, Transcription, TranscriptionRequest,
    call::{self, Call},
    http::Io,
};

impl<E: Exported> base::Guest for E {
    fn describe(config: Config) -> Description {
        call::describe::<E::Adapter>(&config, E::JOBS)
    }

    fn validate_config(config: Config) -> Vec<Problem> {
        call::validate::<E::Adapter>(&config)
    }
}

impl<E: Exported<Adapter: Models>> models::Guest for E {
    fn list_models(config: Config) -> Result<Vec<Model>, Failure> {
        Ok(call::list_models::<E::Adapter>(config, Io::new::<E::Adapter>(Wasi))?)
    }
}

impl<E: Exported<Adapter: Tokens>> tokens::Guest for E {
    fn count_tokens(config: Config, request: TextRequest) -> Result<u64, Failure> {
        Ok(call::count_tokens::<E::Adapter>(config, request, Io::new::<E::Adapter>(Wasi))?)
    }
}

/// The `answer` resource of every streamed job.
pub struct Answer(RefCell<Call>);

macro_rules! streamed {
    ($interface:ident::$function:ident($request:ty), $job:ident, $plan:expr) => {
        impl<E: Exported<Adapter: $job>> $interface::Guest for E {
            type Answer = Answer;

            fn $function(config: Config, request: $request) -> $interface::Answer {
                let call = Call::start::<E::Adapter, _>($plan, config, request, Io::new::<E::Adapter>(Wasi));
                $interface::Answer::new(Answer(RefCell::new(call)))
            }
        }

        impl $interface::GuestAnswer for Answer {
            fn next(&self) -> Vec<Event> {
                self.0.borrow_mut().next()
            }
        }
    };
}

streamed!(text::generate(TextRequest), Text, call::generate);
streamed!(speech::speak(SpeechRequest), Speech, Speech::speak);
streamed!(transcription::transcribe(TranscriptionRequest), Transcription, Transcription::transcribe);
streamed!(image::draw(ImageRequest), Image, Image::draw);
streamed!(embedding::embed(EmbeddingRequest), Embedding, Embedding::embed);
streamed!(relay::relay(RelayRequest), Relay, Relay::relay);
