//! From a request to the tokens that the model reads.

use std::mem;

use serde_json::json;
use tolmach_sdk::{Body, Error, ErrorCode, Events, Result, TextRequest, template::Template};

use crate::{gguf::Metadata, tokenizer::Tokenizer};

/// The text of a prompt, in which only the template, or the author of a raw prompt, can have written a control token.
pub struct Prompt {
    pub text: String,
    /// What ends the model's turn under a built-in template.
    pub turn_ends: Vec<String>,
    /// Whether the answer goes on from text of the caller's.
    pub continues: bool,
}

impl Prompt {
    /// Takes the conversation out of the request, and renders it with `template` or else the model's own.
    pub fn new(
        request: &mut TextRequest,
        template: Option<Template>,
        metadata: &Metadata,
        tokenizer: &Tokenizer,
        out: &mut Events,
    ) -> Result<Self> {
        let prefill = tokenizer.escape(&request.prefill.take().unwrap_or_default());
        if let Some(raw) = request.raw_prompt.take() {
            return Ok(Self { text: Tokenizer::verbatim(&raw) + &prefill, turn_ends: Vec::new(), continues: true });
        }

        request.tools_as_text(out);
        request.retain_parts(|_, part| {
            if let Body::Text(text) = &mut part.body {
                *text = tokenizer.escape(text);
            }
            true
        });
        let template = template.map_or_else(|| own_template(metadata), Ok)?.trusting_text();
        let (bos_token, eos_token) = tokenizer.boundaries();
        let variables = serde_json::from_value(json!({ "bos_token": bos_token, "eos_token": eos_token }));
        let callers_stop = mem::take(&mut request.stop);
        template.apply(request, &variables.unwrap_or_default(), None, out)?;
        Ok(Self {
            text: request.raw_prompt.take().unwrap_or_default() + &prefill,
            turn_ends: mem::replace(&mut request.stop, callers_stop),
            continues: !prefill.is_empty(),
        })
    }

    /// The tokens, provided that there are some and that they leave room for an answer.
    pub fn tokens_within(&self, context: usize, tokenizer: &Tokenizer) -> Result<Vec<u32>> {
        let too_long = |count: String| {
            let message = format!("the prompt has {count} tokens, and a context of {context} must hold the answer too");
            Error::new(ErrorCode::ContextLength, message)
        };
        if tokenizer.fewest_tokens(&self.text) > context {
            return Err(too_long(format!("over {context}")));
        }
        match tokenizer.encode(&self.text) {
            tokens if tokens.is_empty() => Err(Error::invalid_request("the prompt is empty")),
            tokens if tokens.len() >= context => Err(too_long(tokens.len().to_string())),
            tokens => Ok(tokens),
        }
    }
}

fn own_template(metadata: &Metadata) -> Result<Template> {
    let source: &str = metadata.get("tokenizer.chat_template")?.ok_or_else(|| {
        Error::unsupported("the model has no chat template: name one in `options.template`, or send a raw prompt")
    })?;
    Template::try_from(source.to_owned())
        .map_err(|cause| Error::unsupported(format!("the model's own template needs an `options.template`: {cause}")))
}
