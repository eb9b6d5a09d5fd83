//! One request, from its head to its response.

use std::{convert::Infallible, sync::Arc};

use http::{Method, Request, Response, request::Parts};
use http_body::Body;
use tolmach_core::{CallOptions, Error, EventStream, JobKind, Reservation};
use tolmach_dialect::{Failure, Reply};

use crate::{
    ClientKey, ResponseBody, access,
    admission::{self, Caller},
    call,
    cors::Cors,
    endpoint::{Endpoint, model_in},
    memory,
    platform::{self, Account, Connection},
    record::Record,
    request, response,
    server::{Generation, Shared},
    writer::ResponseWriter,
};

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
    let mut record = Record::open(shared.clone(), endpoint, &head, connection);
    let work = match admit(&current, &head, &mut record) {
        Ok(key) => {
            let caller = Caller { shared: &shared, current: &current, key, dialect: record.dialect };
            start(caller, head, body, &mut record).await
        }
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
    if !matches!(head.method, Method::GET | Method::HEAD) {
        return None;
    }
    let is_health = matches!(endpoint, Endpoint::Health | Endpoint::Ready);
    let healthy = || is_health.then(|| response::whole(200, response::TEXT, "ok\n"));
    platform::probe(&shared.platform, current, endpoint, head).or_else(healthy)
}

fn admit<'a>(current: &'a Generation, head: &Parts, record: &mut Record) -> Result<Option<&'a ClientKey>, Failure> {
    let key = access::admit(head, current)?;
    record.key = key.map(|key| key.name.clone());
    access::authorize(key, record.endpoint)?;
    // Codex tries a WebSocket first. On this status it goes on with HTTP at once, and on any other it tries again.
    if request::wants_websocket(&head.headers) {
        return Err(Failure::new(426, "websocket_unsupported", "WebSockets are not served: use plain HTTP requests"));
    }
    let is_unknown_method = record.endpoint == Endpoint::Models && head.method == Method::POST;
    if record.endpoint == Endpoint::Unknown || (is_unknown_method && head.uri.path().contains(':')) {
        return Err(unknown_path());
    }
    if let Endpoint::Api(api) = record.endpoint {
        api.require().map_err(|error| Failure::new(404, "unknown_path", error.message.clone()))?;
    }
    if head.method != record.endpoint.method() {
        return Err(Failure::new(405, "method_not_allowed", format!("this path takes {}", record.endpoint.method())));
    }
    record.take_place(&current.config)?;
    Ok(key)
}

/// Reads the request and begins its work. The head is freed by the time that it returns.
async fn start(caller: Caller<'_>, head: Parts, body: impl Body, record: &mut Record) -> Result<Work, Failure> {
    let Caller { current, dialect, .. } = caller;
    let failure = |error: Error| dialect.failure(&error);
    let Endpoint::Api(api) = record.endpoint else {
        return Box::pin(look_up(caller, record.endpoint, &head)).await.map(Work::Done);
    };
    let share = current.shares.of(record.key.as_deref());
    let memory = Reservation::for_client(share.clone());
    let received = call::receive(api, current, &head, body, &memory, record).await?;
    let (call, demands) = call::skim(received, caller.needs_demands(api)).await.map_err(failure)?;
    record.note_model(call.relay.model.as_deref());
    let admission = record.admission.insert(caller.admit(&call.relay, &demands).await?);
    let session = request::session(&head.headers).or(call.session).map(|session| caller.own_session(session));
    let abandoned = Some(record.abandoned.clone());
    let options = CallOptions { session, abandoned, memory: Some(share.clone()), ..admission.call_options() };
    let provider = &*current.backend.provider;
    if api.endpoint().job == JobKind::Tokens {
        let counted = Box::pin(call::count(provider, call.relay, call.reply, options, dialect)).await;
        return counted.map(Work::Done).map_err(failure);
    }
    Ok(Work::Started(provider.relay(call.relay, options), call.reply, memory))
}

/// Answers a request for the models or the usage.
async fn look_up(caller: Caller<'_>, endpoint: Endpoint, head: &Parts) -> Result<Vec<u8>, Failure> {
    let _permit = Account::admit_free(caller).await?;
    if endpoint != Endpoint::Models {
        return platform::usage(caller, &head.uri).await;
    }
    let failure = |error: Error| caller.dialect.failure(&error);
    let provider = &*caller.current.backend.provider;
    let mut models = provider.models(CallOptions::default()).await.map_err(failure)?;
    models.retain(|model| caller.key.is_none_or(|key| admission::may_use(key, provider, &model.id)));
    caller.dialect.models_body(&models, &model_in(head.uri.path())).map_err(failure)
}

fn unknown_path() -> Failure {
    let message = "nothing is served at this path; the base URL has no path for Anthropic's and Google's SDKs";
    Failure::new(404, "unknown_path", message)
}
