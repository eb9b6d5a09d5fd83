//! One request, from its head to its response.

use std::{
    convert::Infallible,
    sync::{Arc, atomic::Ordering},
};

use http::{HeaderValue, Method, Request, Response, request::Parts};
use http_body::Body;
use tolmach_core::{CallOptions, Error, EventStream, JobKind, Reservation};
use tolmach_dialect::{Failure, Reply};

use crate::{
    ResponseBody, access, call,
    connections::Connection,
    cors::Cors,
    endpoint::{Endpoint, model_in},
    memory,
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
    Started(EventStream, Reply, Reservation),
}

/// Answers a request.
pub async fn respond<B>(
    shared: Arc<Shared>,
    request: Request<B>,
    connection: Option<Arc<Connection>>,
) -> Result<Response<ResponseBody>, Infallible>
where
    B: Body<Data: Send> + Send,
{
    let (head, body) = request.into_parts();
    let endpoint = Endpoint::at(head.uri.path());
    let current = shared.current.load_full();
    let cors = Cors::of(&head, &current.config.cors_origins);
    if let Some(response) = cors.preflight(&head).or_else(|| probe(&shared, &current, endpoint, &head)) {
        return Ok(cors.mark(response));
    }
    let mut record = Record::open(shared, endpoint, &head, connection);
    let work = match admit(&current, &head, &mut record) {
        Ok(()) => start(&current, head, body, &mut record).await,
        Err(failure) => Err(failure),
    };
    Ok(cors.mark(match work {
        Ok(Work::Started(events, reply, memory)) => {
            ResponseWriter::new(events, reply, memory, record, current.config.ping_interval).respond().await
        }
        Ok(Work::Done(body)) => {
            let memory = Reservation::for_client(current.shares.of(record.key.as_deref()).clone());
            let body = memory::until_sent(body, &memory, record.version);
            response::recorded(&mut record, 200, response::JSON, body)
        }
        Err(failure) => response::failed(&mut record, &failure),
    }))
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

fn admit(current: &Generation, head: &Parts, record: &mut Record) -> Result<(), Failure> {
    record.key = access::admit(head, &current.config)?.map(Into::into);
    // Codex tries a WebSocket first. On this status it goes on with HTTP at once, and on any other it tries again.
    if request::wants_websocket(&head.headers) {
        return Err(Failure::new(426, "websocket_unsupported", "WebSockets are not served: use plain HTTP requests"));
    }
    let is_unknown_method = record.endpoint == Endpoint::Models && head.method == Method::POST;
    if record.endpoint == Endpoint::Unknown || (is_unknown_method && head.uri.path().contains(':')) {
        return Err(unknown_path());
    }
    if head.method != record.endpoint.method() {
        return Err(Failure::new(405, "method_not_allowed", format!("this path takes {}", record.endpoint.method())));
    }
    record.take_place(&current.config)
}

/// Reads the request and begins its work. The head is freed by the time that it returns.
async fn start(current: &Generation, head: Parts, body: impl Body, record: &mut Record) -> Result<Work, Failure> {
    let dialect = record.dialect;
    let failure = |error: Error| dialect.failure(&error);
    let Endpoint::Api(api) = record.endpoint else {
        let models = current.backend.provider.models(CallOptions::default()).await.map_err(failure)?;
        return dialect.models_body(&models, &model_in(head.uri.path())).map(Work::Done).map_err(failure);
    };
    let share = current.shares.of(record.key.as_deref());
    let memory = Reservation::for_client(share.clone());
    let call = call::receive(api, current, &head, body, &memory, record).await?.skim().map_err(failure)?;
    record.note_model(call.relay.model.as_deref());
    let session = request::session(&head.headers).or(call.session);
    let abandoned = Some(record.abandoned.clone());
    let options = CallOptions { session, abandoned, memory: Some(share.clone()), ..CallOptions::default() };
    let provider = &*current.backend.provider;
    if api.endpoint().job == JobKind::Tokens {
        let counted = Box::pin(call::count(provider, call.relay, call.reply, options, dialect)).await;
        return counted.map(Work::Done).map_err(failure);
    }
    Ok(Work::Started(provider.relay(call.relay, options), call.reply, memory))
}

fn unknown_path() -> Failure {
    let message = "nothing is served at this path; the base URL has no path for Anthropic's and Google's SDKs";
    Failure::new(404, "unknown_path", message)
}
