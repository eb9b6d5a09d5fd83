//! A request as a server got it, and the function of its dialect that translates it.

use std::sync::Arc;

use bytes::Bytes;
use tolmach_core::{Job, Request, Result, TokenCount, Warning};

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
        let call = match self.api {
            Api::ChatCompletions => openai::chat(body, context),
            Api::Completions => openai::completions(body, context),
            Api::Responses => match &self.items {
                Some(items) => openai::responses_with_store(body, context, items),
                None => openai::responses(body, context),
            },
            Api::ResponsesCompact => openai::compact(body, context),
            Api::Embeddings => openai::embeddings_with(body, self.token_decoder.as_deref(), context),
            // vLLM's and Jina's clients expect the documents back. Cohere's second version never returns them.
            Api::Rerank => rerank(body, true, context),
            Api::RerankV2 => rerank(body, false, context),
            Api::Speech => openai::speech(body, context),
            Api::Transcriptions => openai::transcription(self.form.clone(), context),
            Api::Images => openai::images(body, context),
            Api::ImageEdits if self.form.is_empty() => openai::image_edits(body, context),
            Api::ImageEdits => openai::image_edits_form(self.form.clone(), context),
            Api::Messages => anthropic::messages(body, self.anthropic_headers(), context),
            Api::GenerateContent => gemini::generate_content(body, model, context),
            Api::StreamGenerateContent(framing) => gemini::stream_generate_content(body, model, framing, context),
            Api::EmbedContent => gemini::embed_content(body, model, context),
            Api::BatchEmbedContents => gemini::batch_embed_contents(body, model, context),
            Api::ResponsesInputTokens => return openai::input_tokens(body, context).map(count),
            Api::MessagesCountTokens => {
                return anthropic::count_tokens(body, self.anthropic_headers(), context).map(count);
            }
            Api::CountTokens => return gemini::count_tokens(body, model, context).map(count),
        };
        let Call { job, mut reply, .. } = call?;
        Ok(Translation { job, warnings: reply.take_warnings(), reply: Some(reply) })
    }

    fn anthropic_headers(&self) -> anthropic::Headers {
        let header = |name| self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.clone());
        anthropic::Headers { version: header("anthropic-version"), beta: header("anthropic-beta") }
    }
}

fn count((request, warnings): (Request, Vec<Warning>)) -> Translation {
    Translation { job: Job::Text(request), warnings, reply: None }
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
