//! Anthropic's dialect.

mod call_id;
mod content;
mod history;
mod reply;
mod request;
mod stream;
mod tools;

use tolmach_core::{Job, Request, Result, TokenCount, Warning};

use crate::{
    Call, Context,
    reply::Form,
    write::{self, any, record},
};

/// The kind of the adapter that speaks this dialect.
pub(crate) const WIRE: &str = "anthropic";

/// The request headers that an Anthropic provider gets as the client sent them.
#[derive(Clone, Debug, Default)]
pub struct Headers {
    /// `anthropic-version`.
    pub version: Option<String>,
    /// Every `anthropic-beta`, joined with commas.
    pub beta: Option<String>,
}

/// Reads a request to `POST /v1/messages`.
pub fn messages(body: &[u8], headers: Headers, context: &Context) -> Result<Call> {
    let is_claude_code = headers.beta.as_ref().is_some_and(|beta| beta.contains("claude-code-"));
    let (request, target) = request::read(body, headers, context)?;
    // When it resumes a conversation, it drops the signatures of answers that name another model than it asks for.
    let model = target.model.as_ref().filter(|_| is_claude_code).cloned();
    let form = if request.stream {
        Form::stream(stream::Stream::new(model))
    } else {
        Form::json(move |turn, out| reply::whole(turn, model.as_deref(), out))
    };
    Ok(target.call(Job::Text(request), None, form))
}

/// Reads a request to `POST /v1/messages/count_tokens`: what to count, and what was left out of it.
pub fn count_tokens(body: &[u8], headers: Headers, context: &Context) -> Result<(Request, Vec<Warning>)> {
    let (request, target) = request::read(body, headers, context)?;
    Ok((Request { model: target.model, ..request }, target.warnings))
}

/// The JSON body that answers [`count_tokens`].
pub fn count_body(count: TokenCount, warnings: &[Warning]) -> Vec<u8> {
    let estimated = count.estimated.then_some(true);
    write::to_vec(&record! { "input_tokens": count.tokens, "estimated"?: estimated, "warnings"?: any(warnings) })
}
