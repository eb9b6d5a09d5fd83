//! Serves an adapter to OpenAI's clients as a `wasi:http` proxy, with the dialect of `tolmach serve`.
#![cfg(target_arch = "wasm32")]

mod access;
mod request;
mod response;

use std::{
    hash::{BuildHasher, RandomState},
    time::{Duration, SystemTime},
};

use bindings::{
    exports::wasi::http::incoming_handler::Guest,
    tolmach::edge::client,
    wasi::http::types::{IncomingRequest, Method, ResponseOutparam},
};
use percent_encoding::percent_decode_str;
use response::Responder;
use tolmach_core::Error;
use tolmach_dialect::{Context, Dialect, Failure, Reply, Stamp, openai};
use tolmach_edge_caller::{Events, Overrides, Provider};

#[allow(missing_docs, unsafe_code, clippy::all, clippy::undocumented_unsafe_blocks)]
mod bindings {
    use crate::Front;

    wit_bindgen::generate!({ path: ["../../wit", "../wit"], world: "tolmach:edge/front", generate_all });
    export!(Front);
}

const DIALECT: Dialect = Dialect::OpenAi;
/// How long a client may take to read a response, beyond the time of the call itself.
const MAX_CLIENT_DELAY: Duration = Duration::from_secs(120);

struct Front;

#[expect(clippy::large_enum_variant, reason = "it is taken apart at once")]
enum Work {
    Done(Vec<u8>),
    Started(Events, Reply),
}

impl Guest for Front {
    fn handle(request: IncomingRequest, out: ResponseOutparam) {
        let random = fastrand::Rng::with_seed(RandomState::new().hash_one(request.handle())).u128(..);
        let stamp = Stamp { random, unix_seconds: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs()) };
        let mut responder = Responder::new(stamp.id("req_"));
        let work = start(&request, stamp, &mut responder);
        let call_time = if let Ok(Work::Started(events, _)) = &work { events.total_time() } else { Duration::ZERO };
        client::attach(out, (call_time + MAX_CLIENT_DELAY).as_millis().try_into().unwrap_or(u64::MAX));
        match work {
            Ok(Work::Done(body)) => responder.json(200, &body),
            Ok(Work::Started(events, reply)) => responder.stream(events, reply),
            Err(failure) => responder.fail(&failure),
        }
    }
}

fn start(request: &IncomingRequest, stamp: Stamp, responder: &mut Responder) -> Result<Work, Failure> {
    access::admit(request)?;
    let target = request.path_with_query().unwrap_or_default();
    let path = target.split('?').next().unwrap_or_default();
    let model = path.strip_prefix("/v1/models/");
    let allowed = match path {
        "/v1/chat/completions" => "POST",
        _ if path == "/v1/models" || model.is_some() => "GET",
        _ => return Err(Failure::new(404, "unknown_path", "only /v1/chat/completions and /v1/models are served")),
    };
    let work = match (request.method(), allowed) {
        (Method::Post, "POST") => chat(request::body(request)?, stamp),
        (Method::Get, "GET") => models(model.unwrap_or_default()),
        _ => {
            responder.header("allow", allowed);
            return Err(Failure::new(405, "method_not_allowed", format!("this path takes {allowed}")));
        }
    };
    work.map_err(|error| DIALECT.failure(&error))
}

fn chat(body: Vec<u8>, stamp: Stamp) -> Result<Work, Error> {
    let provider = provider()?;
    let call = openai::chat(&body, &Context { stamp, profile: &|_| Ok(provider.profile()) })?;
    drop(body);
    Ok(Work::Started(Events::new(provider, call.job)?, call.reply))
}

fn models(id: &str) -> Result<Work, Error> {
    let models = provider()?.models()?;
    DIALECT.models_body(&models, &percent_decode_str(id).decode_utf8_lossy()).map(Work::Done)
}

fn provider() -> Result<Provider, Error> {
    Provider::new(Overrides {
        base_url: variable("TOLMACH_BASE_URL"),
        api_key: variable("TOLMACH_API_KEY"),
        default_model: variable("TOLMACH_DEFAULT_MODEL"),
        ..Overrides::default()
    })
}

/// A blank variable is one that is not set.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}
