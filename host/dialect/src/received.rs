//! A request as a server got it, and the function of its dialect that translates it.

use std::sync::Arc;

use bytes::Bytes;
use tolmach_core::{Job, Request, Result, TokenCount, Warning, optional};

use crate::{
    Api, Call, Context, Reply, Stamp, anthropic, gemini,
    openai::{self, FormField, ItemStore, TokenDecoder},
    rerank::rerank,
};

/// A client's request, unread. [`skim`](Self::skim) makes it ready for providers.
#[non_exhaustive]
pub struct Received {
    /// What it asks for.
    pub api: Api,
    /// Identifies the response.
    pub stamp: Stamp,
    /// A JSON body.
    pub body: Bytes,
    /// The parts of a form, in place of that.
    pub form: Vec<FormField>,
    /// The model that its path names, in Gemini's dialect.
    pub path_model: String,
    /// Those of the [protocol's headers](Api::headers) that it has. Repeated ones are joined with commas.
    pub headers: Vec<(String, String)>,
    /// The items that it may refer to by id.
    pub items: Option<ItemStore>,
    /// Turns token ids into text.
    pub token_decoder: Option<Arc<TokenDecoder>>,
    /// Dropped with the request, as a reservation of its memory must be.
    pub guard: Option<Box<dyn Send + Sync>>,
}

/// A request in the data model.
pub(crate) struct Translation {
    pub job: Job,
    pub warnings: Vec<Warning>,
    /// Absent for a count.
    pub reply: Option<Reply>,
}

impl Received {
    /// A request that has only a JSON body.
    pub fn new(api: Api, stamp: Stamp, body: Bytes) -> Self {
        let path_model = String::new();
        Self {
            api,
            stamp,
            body,
            form: Vec::new(),
            path_model,
            headers: Vec::new(),
            items: None,
            token_decoder: None,
            guard: None,
        }
    }

    pub(crate) fn translate(&self, context: &Context) -> Result<Translation> {
        let body = &self.body;
        let model = &self.path_model;
        match self.api {
            Api::ChatCompletions => optional!(OpenAi, optional!(Text, job(openai::chat(body, context)))?),
            Api::Completions => optional!(Completions, job(openai::completions(body, context))),
            Api::Responses => optional!(Responses, job(self.responses(context))),
            Api::ResponsesCompact => optional!(Responses, job(openai::compact(body, context))),
            Api::ResponsesInputTokens => optional!(Responses, count(openai::input_tokens(body, context))),
            Api::Embeddings => {
                optional!(Embedding, job(openai::embeddings_with(body, self.token_decoder.as_deref(), context)))
            }
            // vLLM's and Jina's clients expect the documents back. Cohere's second version never returns them.
            Api::Rerank | Api::RerankV2 => optional!(Rerank, job(rerank(body, self.api == Api::Rerank, context))),
            Api::Speech => optional!(Speech, job(openai::speech(body, context))),
            Api::Transcriptions => optional!(Transcription, job(openai::transcription(self.form.clone(), context))),
            Api::Images => optional!(Image, job(openai::images(body, context))),
            Api::ImageEdits if self.form.is_empty() => optional!(Image, job(openai::image_edits(body, context))),
            Api::ImageEdits => optional!(Image, job(openai::image_edits_form(self.form.clone(), context))),
            Api::Messages => optional!(Anthropic, job(anthropic::messages(body, self.anthropic_headers(), context))),
            Api::MessagesCountTokens => {
                optional!(Anthropic, count(anthropic::count_tokens(body, self.anthropic_headers(), context)))
            }
            Api::GenerateContent => optional!(Gemini, job(gemini::generate_content(body, model, context))),
            Api::StreamGenerateContent(framing) => {
                optional!(Gemini, job(gemini::stream_generate_content(body, model, framing, context)))
            }
            Api::CountTokens => optional!(Gemini, count(gemini::count_tokens(body, model, context))),
            Api::EmbedContent => optional!(Gemini, job(gemini::embed_content(body, model, context))),
            Api::BatchEmbedContents => optional!(Gemini, job(gemini::batch_embed_contents(body, model, context))),
        }?
    }

    fn responses(&self, context: &Context) -> Result<Call> {
        match &self.items {
            Some(items) => openai::responses_with_store(&self.body, context, items),
            None => openai::responses(&self.body, context),
        }
    }

    fn anthropic_headers(&self) -> anthropic::Headers {
        let header = |name| self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.clone());
        anthropic::Headers { version: header("anthropic-version"), beta: header("anthropic-beta") }
    }
}

fn job(call: Result<Call>) -> Result<Translation> {
    let Call { job, mut reply, .. } = call?;
    Ok(Translation { job, warnings: reply.take_warnings(), reply: Some(reply) })
}

fn count(read: Result<(Request, Vec<Warning>)>) -> Result<Translation> {
    let (request, warnings) = read?;
    Ok(Translation { job: Job::Text(request), warnings, reply: None })
}

impl crate::Dialect {
    /// The JSON body that answers a request for a count of tokens.
    pub fn count_body(self, count: TokenCount, warnings: &[Warning]) -> Vec<u8> {
        match self {
            Self::OpenAi => openai::input_tokens_body(count, warnings),
            Self::Anthropic => anthropic::count_body(count, warnings),
            Self::Gemini => gemini::count_body(count, warnings),
        }
    }
}
