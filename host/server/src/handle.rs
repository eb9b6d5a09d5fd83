//! One request, from its head to its response.

use std::{
    convert::Infallible,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use http::{HeaderValue, Method, Request, Response, request::Parts};
use http_body::Body;
use percent_encoding::percent_decode_str;
use tolmach_core::{CallOptions, Error, ErrorCode, EventStream, Provider, TokenCount};
use tolmach_dialect::{Context, Failure, Reply, anthropic, openai};

use crate::{
    ResponseBody, access,
    endpoint::{Endpoint, MODEL_PREFIX},
    record::Record,
    request, response,
    server::{Generation, Shared},
    writer::ResponseWriter,
};

const TEXT: HeaderValue = HeaderValue::from_static("text/plain; charset=utf-8");
const OPEN_METRICS: HeaderValue =
    HeaderValue::from_static("application/openmetrics-text; version=1.0.0; charset=utf-8");

#[expect(clippy::large_enum_variant, reason = "it is taken apart at once")]
enum Work {
    Done(Vec<u8>),
    Started(EventStream, Reply),
}

/// Answers a request.
pub async fn respond<B>(
    shared: Arc<Shared>,
    request: Request<B>,
    over_connection_limit: bool,
) -> Result<Response<ResponseBody>, Infallible>
where
    B: Body<Data: Send> + Send,
{
    let (head, body) = request.into_parts();
    let endpoint = Endpoint::at(head.uri.path());
    let current = shared.current.load_full();
    if let Some(response) = probe(&shared, &current, endpoint, &head) {
        return Ok(response);
    }
    let mut record = Record::open(shared, endpoint, &head.headers);
    let work = match admit(&current, &head, over_connection_limit, &mut record) {
        Ok(()) => start(&current, head, body, &mut record).await,
        Err(failure) => Err(failure),
    };
    Ok(match work {
        Ok(Work::Started(events, reply)) => {
            ResponseWriter::new(events, reply, record, current.config.ping_interval).respond().await
        }
        Ok(Work::Done(body)) => response::recorded(&mut record, 200, response::JSON, body),
        Err(failure) => response::failed(&mut record, &failure),
    })
}

/// Answers what operators' tools ask all day. It is not logged, and overload doesn't keep it out.
fn probe(shared: &Shared, current: &Generation, endpoint: Endpoint, head: &Parts) -> Option<Response<ResponseBody>> {
    match endpoint {
        _ if !matches!(head.method, Method::GET | Method::HEAD) => None,
        Endpoint::Ready if shared.draining.load(Ordering::Relaxed) => Some(response::whole(503, TEXT, "draining\n")),
        Endpoint::Health | Endpoint::Ready => Some(response::whole(200, TEXT, "ok\n")),
        Endpoint::Metrics if access::admit(head, &current.config).is_ok() => {
            Some(response::whole(200, OPEN_METRICS, shared.metrics.render(&(current.backend.breakers)())))
        }
        _ => None,
    }
}

fn admit(current: &Generation, head: &Parts, over_connection_limit: bool, record: &mut Record) -> Result<(), Failure> {
    record.key = access::admit(head, &current.config)?.map(Into::into);
    if record.endpoint == Endpoint::Unknown {
        return Err(unknown_path());
    }
    if head.method != record.endpoint.method() {
        return Err(Failure::new(405, "method_not_allowed", format!("this path takes {}", record.endpoint.method())));
    }
    if over_connection_limit || !record.count_in_flight(current.config.max_requests.get()) {
        let limit = if over_connection_limit { "connections" } else { "requests" };
        let message = format!("the server is at its limit of {limit}");
        return Err(Failure::new(503, "overloaded", message).retry_after(Duration::from_secs(1)));
    }
    Ok(())
}

/// Reads the request and begins its work. The head and the body are freed by the time that it returns.
async fn start(current: &Generation, head: Parts, body: impl Body, record: &mut Record) -> Result<Work, Failure> {
    let provider = &*current.backend.provider;
    let dialect = record.dialect;
    let failure = |error: Error| dialect.failure(&error);
    if record.endpoint == Endpoint::Models {
        let models = provider.models(CallOptions::default()).await.map_err(failure)?;
        let id = percent_decode_str(head.uri.path().strip_prefix(MODEL_PREFIX).unwrap_or_default());
        return dialect.models_body(&models, &id.decode_utf8_lossy()).map(Work::Done).map_err(failure);
    }
    let headers = &head.headers;
    let stamp = record.stamp;
    let body = request::body(body, headers, &current.config).await?;
    let profile = |model: Option<&str>| provider.profile(model);
    let context = || Context { stamp, profile: &profile };
    let call = match record.endpoint {
        Endpoint::Chat => openai::chat(&body, &context()),
        Endpoint::Completions => openai::completions(&body, &context()),
        Endpoint::Responses => openai::responses(&body, &context()),
        Endpoint::Embeddings => openai::embeddings_with(&body, current.backend.token_decoder.as_deref(), &context()),
        Endpoint::Speech => openai::speech(&body, &context()),
        Endpoint::Images => openai::images(&body, &context()),
        Endpoint::Messages => anthropic::messages(&body, request::anthropic_headers(headers), &context()),
        Endpoint::Transcriptions => {
            let form = Box::pin(request::form(body, headers)).await?;
            openai::transcription(form, &context())
        }
        Endpoint::Models | Endpoint::Metrics | Endpoint::Health | Endpoint::Ready | Endpoint::Unknown => {
            return Err(unknown_path());
        }
        Endpoint::CountTokens => {
            let read = anthropic::count_tokens(&body, request::anthropic_headers(headers), &context());
            let (request, warnings) = read.map_err(failure)?;
            record.note_model(request.model.as_deref());
            let count = count_tokens(provider, request).await.map_err(failure)?;
            return Ok(Work::Done(anthropic::count_body(count, &warnings)));
        }
    };
    let call = call.map_err(failure)?;
    record.note_model(call.job.model());
    let options = CallOptions { session: request::session(headers).or(call.session), ..CallOptions::default() };
    Ok(Work::Started(provider.call(call.job, options), call.reply))
}

/// Agents count tokens to decide when to shorten a conversation, and a guess serves them better than an error.
async fn count_tokens(provider: &dyn Provider, request: tolmach_core::Request) -> Result<TokenCount, Error> {
    let guess = TokenCount { tokens: request.rough_tokens(), estimated: true };
    match provider.count_tokens(request, CallOptions::default()).await {
        Err(error) if error.code == ErrorCode::Unsupported => Ok(guess),
        counted => counted,
    }
}

fn unknown_path() -> Failure {
    let message = "nothing is served at this path; the base URL ends in /v1 for OpenAI's SDKs, but not for Anthropic's";
    Failure::new(404, "unknown_path", message)
}
