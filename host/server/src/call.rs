//! What a request asks of the provider.

use std::mem;

use futures_util::FutureExt;
use http::request::Parts;
use http_body::Body;
use tolmach_core::{
    CallOptions, Error, ErrorCode, Job, Provider, Relay, Reservation, Result, TokenCount, off_thread_if_large, optional,
};
use tolmach_dialect::{Api, Demands, Dialect, Failure, Received, RelayCall, Reply};

use crate::{endpoint::model_in, record::Record, request, server::Generation};

/// Reads a request's body, and gathers what its dialect needs beside that.
pub async fn receive(
    api: Api,
    current: &Generation,
    head: &Parts,
    body: impl Body,
    memory: &Reservation,
    record: &mut Record,
) -> Result<Received, Failure> {
    let mut reservation = memory.sibling();
    let body = request::body(body, &head.headers, &current.config, &mut reservation, api.dialect()).await?;
    let mut received = Received::new(api, record.stamp, body);
    received.guard = Some(Box::new(reservation));
    received.headers = request::protocol_headers(api, &head.headers);
    match api {
        // An edit that uploads no file is JSON.
        Api::ImageEdits if !request::is_form(&head.headers) => {}
        Api::Transcriptions | Api::ImageEdits => {
            let body = mem::take(&mut received.body);
            let form = match api {
                Api::ImageEdits => optional!(Image, request::form(body, &head.headers).boxed()),
                _ => optional!(Transcription, request::form(body, &head.headers).boxed()),
            };
            received.form = form.map_err(|error| api.dialect().failure(&error))?.await?;
        }
        Api::StreamGenerateContent(_) => received.api = Api::StreamGenerateContent(request::framing(&head.uri)),
        Api::Responses | Api::ResponsesInputTokens | Api::ResponsesCompact => received.items = Some(record.items()),
        Api::Embeddings => received.token_decoder.clone_from(&current.backend.token_decoder),
        _ => {}
    }
    if api.dialect() == Dialect::Gemini {
        received.path_model = model_in(head.uri.path()).into();
    }
    Ok(received)
}

/// Reads what the server decides on.
pub async fn skim(received: Received, needs_demands: bool) -> Result<(RelayCall, Demands)> {
    let bytes = received.body.len() + received.form.iter().map(|field| field.bytes.len()).sum::<usize>();
    let read = move || {
        let call = received.skim()?;
        let demands = if needs_demands { call.demands()? } else { Demands::default() };
        Ok((call, demands))
    };
    off_thread_if_large(bytes as u64, read).await
}

/// The body that answers a request for a count of tokens: the vendor's own if it is relayed, and else a translated one.
pub async fn count(
    provider: &dyn Provider,
    relay: Relay,
    mut reply: Reply,
    options: CallOptions,
    dialect: Dialect,
) -> Result<Vec<u8>> {
    let mut events = provider.relay(relay.clone(), options.clone());
    let mut body = Vec::new();
    while let Some(batch) = events.next_batch().await {
        match reply.write(batch, &mut body) {
            Ok(()) if reply.is_ended() => return Ok(body),
            Ok(()) => {}
            Err(error) if is_about_the_request(&error) => return Err(error),
            Err(_) => break,
        }
    }
    let profile = provider.profile(relay.model.as_deref())?;
    let translated = off_thread_if_large(relay.request.size(), move || relay.translate(&profile)).await?;
    let (Job::Text(request), warnings) = translated else {
        return Err(Error::new(ErrorCode::InvalidRequest, "only text can be counted"));
    };
    // Agents count tokens to decide when to shorten a conversation, and a guess serves them better than an error.
    let guess = TokenCount { tokens: request.rough_tokens(), estimated: true };
    let count = match provider.count_tokens(request, options).await {
        Err(error) if error.code == ErrorCode::Unsupported => guess,
        counted => counted?,
    };
    Ok(dialect.count_body(count, &warnings))
}

/// Servers that lack the path say so with other statuses.
fn is_about_the_request(error: &Error) -> bool {
    error.code == ErrorCode::InvalidRequest && error.http_status == Some(400)
}
