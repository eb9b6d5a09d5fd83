//! Amazon Bedrock's Converse API. The host adds the bearer key or the signature.

mod models;
mod reply;
mod request;
#[cfg(test)]
mod tests;

use serde::Deserialize;
use tolmach_sdk::{
    http::{Io, Response},
    *,
};

use crate::{reply::Reply, request::Converse};

const CAPABILITIES: [&str; 13] = [
    "streaming",
    "tools",
    "parallel-tools",
    "tool-choice",
    "image-input",
    "audio-input",
    "video-input",
    "document-input",
    "json-schema",
    "reasoning",
    "prefill",
    "cache-hints",
    "top-k",
];

const BASE_URL: &str = "https://bedrock-runtime.us-east-1.amazonaws.com";

/// The kind of a part that holds one of the vendor's content blocks, such as a tool that it ran.
const BLOCK: &str = "bedrock/block";

/// The adapter, and its options.
#[derive(Default, Deserialize, Options)]
#[serde(default)]
pub struct Bedrock {
    /// The id of the model behind an ARN that doesn't name one, so that requests follow that model's rules.
    base_model: Option<String>,
}

export!(Bedrock: text, models, tokens);

impl Adapter for Bedrock {
    const KIND: &str = "bedrock";

    fn describe(&self, config: &Config) -> Description {
        let catalogue = models::catalogue(config.base_url.as_deref().unwrap_or(BASE_URL)).unwrap_or_default();
        Description::new(env!("CARGO_PKG_VERSION"))
            .options::<Self>()
            .capabilities(CAPABILITIES)
            .capabilities(["schemas/anthropic"])
            .base_url(BASE_URL)
            .route("text", "POST /model/{id}/converse")
            .route("text", "POST /model/{id}/converse-stream")
            .route("tokens", "POST /model/{id}/count-tokens")
            .route("models", &format!("GET {catalogue}/foundation-models"))
            .route("models", &format!("GET {catalogue}/inference-profiles"))
            .auth(Auth::bearer())
    }

    fn classify(response: &Response, body: &str) -> Error {
        let error = VendorError::parse(body).status(response.status());
        let Some(header) = response.header("x-amzn-errortype") else { return error.into() };
        // The name may have a namespace before it, and a URL after it.
        error.code(header.split(':').next().and_then(|it| it.rsplit('#').next()).unwrap_or(&header)).into()
    }
}

impl Text for Bedrock {
    fn generate(self, config: Config, request: TextRequest, out: &mut Events) -> Result<Job> {
        let is_streamed = request.stream;
        let ask = move |converse: &Converse| Ok::<_, Error>(Job::exchange(converse.answer()?, Reply::new(is_streamed)));
        let converse = Converse::new(&self, config, request, out)?;
        let mut job = ask(&converse)?;
        let mut spare = converse.streams_arguments.then_some(converse);
        Ok(Job::task(move |io: &mut Io, out: &mut Events| {
            let outcome = job.step(io, out);
            // Some models and regions refuse the flag, which only makes a call's arguments come sooner.
            let refuses_flag = |error: &Error| error.http_status == Some(400) && error.message.contains("beta");
            let Some(mut converse) = spare.take().filter(|_| outcome.as_ref().is_err_and(refuses_flag)) else {
                return outcome;
            };
            converse.streams_arguments = false;
            job = ask(&converse)?;
            Ok(())
        }))
    }
}

impl Tokens for Bedrock {
    fn count_tokens(self, config: Config, request: TextRequest, io: &mut Io) -> Result<u64> {
        let request = Converse::new(&self, config, request, &mut Events::default())?.count()?;
        let body = io.fetch(request).map_err(|mut error| {
            // Few models have a count, and the host can estimate one for the others.
            if error.code == ErrorCode::InvalidRequest && error.message.contains("support counting tokens") {
                error.code = ErrorCode::Unsupported;
            }
            error
        })?;
        json::field(&body, "inputTokens")
    }
}
