//! Which of the dialects' functions reads the body of each endpoint.

use bytes::Bytes;
use http::request::Parts;
use tolmach_core::{Error, ErrorCode, Request, Result, TokenCount, Warning};
use tolmach_dialect::{
    Call, Context, anthropic, gemini,
    openai::{self, FormField},
};

use crate::{
    endpoint::{Endpoint, model_in},
    request::{anthropic_headers, framing},
};

/// The body of a request.
pub enum Input {
    Json(Bytes),
    Form(Vec<FormField>),
}

/// Writes the JSON body that answers a count.
type Render = fn(TokenCount, &[Warning]) -> Vec<u8>;

/// What a request asks of a provider.
#[expect(clippy::large_enum_variant, reason = "it is taken apart at once")]
pub enum Task {
    Call(Call),
    Count { request: Request, warnings: Vec<Warning>, render: Render },
}

pub fn translate(endpoint: Endpoint, head: &Parts, input: Input, context: &Context) -> Result<Task> {
    let body = &match input {
        Input::Json(body) => body,
        Input::Form(fields) => return openai::transcription(fields, context).map(Task::Call),
    };
    let model = || model_in(head.uri.path());
    let call = match endpoint {
        Endpoint::Chat => openai::chat(body, context),
        Endpoint::Completions => openai::completions(body, context),
        Endpoint::Responses => openai::responses(body, context),
        Endpoint::Embeddings => openai::embeddings(body, context),
        Endpoint::Speech => openai::speech(body, context),
        Endpoint::Images => openai::images(body, context),
        Endpoint::Messages => anthropic::messages(body, anthropic_headers(&head.headers), context),
        Endpoint::GenerateContent => gemini::generate_content(body, &model(), context),
        Endpoint::StreamGenerateContent => gemini::stream_generate_content(body, &model(), framing(&head.uri), context),
        Endpoint::EmbedContent => gemini::embed_content(body, &model(), context),
        Endpoint::BatchEmbedContents => gemini::batch_embed_contents(body, &model(), context),
        Endpoint::CountTokens => {
            let read = anthropic::count_tokens(body, anthropic_headers(&head.headers), context)?;
            return Ok(count(read, anthropic::count_body));
        }
        Endpoint::GeminiCountTokens => {
            return Ok(count(gemini::count_tokens(body, &model(), context)?, gemini::count_body));
        }
        Endpoint::Transcriptions
        | Endpoint::Models
        | Endpoint::Metrics
        | Endpoint::Health
        | Endpoint::Ready
        | Endpoint::Unknown => Err(Error::new(ErrorCode::InvalidRequest, "this path takes no JSON")),
    };
    call.map(Task::Call)
}

fn count((request, warnings): (Request, Vec<Warning>), render: Render) -> Task {
    Task::Count { request, warnings, render }
}
