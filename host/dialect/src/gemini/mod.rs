//! Gemini's dialect. The model is named in the path, so each function takes it beside the body.

mod embeddings;
mod grounding;
mod history;
mod pairing;
mod part;
mod proto;
mod reply;
mod request;
mod schema;
mod settings;
pub(crate) mod signature;
mod stream;
mod tools;

pub use embeddings::{batch_embed_contents, embed_content};
pub(crate) use proto::camel_case;
pub use stream::Framing;
use tolmach_core::{Job, Request, Result, TokenCount, Warning};

use crate::{
    Call, Context,
    reply::Form,
    write::{self, any, record},
};

/// The kind of the adapter that speaks this dialect.
const WIRE: &str = "gemini";

/// Reads a request to `POST /v1beta/models/{model}:generateContent`.
pub fn generate_content(body: &[u8], model: &str, context: &Context) -> Result<Call> {
    let prompt = request::read(body, model, context)?;
    let form = Form::json(move |turn, out| reply::whole(turn, prompt.shows_thoughts, out));
    Ok(prompt.target.call(Job::Text(Request { stream: false, ..prompt.request }), None, form))
}

/// Reads a request to `POST /v1beta/models/{model}:streamGenerateContent`.
pub fn stream_generate_content(body: &[u8], model: &str, framing: Framing, context: &Context) -> Result<Call> {
    let prompt = request::read(body, model, context)?;
    let form = Form::stream(stream::Stream::new(framing, prompt.shows_thoughts));
    Ok(prompt.target.call(Job::Text(Request { stream: true, ..prompt.request }), None, form))
}

/// Reads a request to `POST /v1beta/models/{model}:countTokens`: what to count, and what was left out of it.
pub fn count_tokens(body: &[u8], model: &str, context: &Context) -> Result<(Request, Vec<Warning>)> {
    let prompt = request::read_count(body, model, context)?;
    Ok((Request { model: prompt.target.model, stream: false, ..prompt.request }, prompt.target.warnings))
}

/// The JSON body that answers [`count_tokens`].
pub fn count_body(count: TokenCount, warnings: &[Warning]) -> Vec<u8> {
    let estimated = count.estimated.then_some(true);
    write::to_vec(&record! { "totalTokens": count.tokens, "estimated"?: estimated, "warnings"?: any(warnings) })
}
