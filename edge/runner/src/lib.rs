//! Calls an adapter and its guard, as the gateway orders. It decides nothing.
#![cfg(target_arch = "wasm32")]

mod heap;

use std::cell::Cell;

use bindings::{
    exports::tolmach::edge::{post_mortem, sandbox::Guest},
    tolmach::edge::{control, sandbox},
};
use tolmach_core::{ErrorCode, JobKind};
use tolmach_edge_protocol::{Described, Failure, Order, Outcome, Reply, Request, Setup, decode, encode};
use tolmach_policy::{
    driver::{Lowered, RELAYED},
    wit::{
        base, common::Config, embedding, events::Event, image, models, relay, rerank, speech, text, tokens,
        transcription,
    },
};

#[allow(missing_docs, unsafe_code, clippy::all, clippy::undocumented_unsafe_blocks)]
mod bindings {
    use crate::Runner;

    wit_bindgen::generate!({ path: ["../../wit", "../wit"], world: "tolmach:edge/runner", generate_all });
    export!(Runner);
}

/// Gives an answer's next events.
type Answer = &'static dyn Fn() -> Vec<Event>;

thread_local! {
    static ANSWER: Cell<Option<Answer>> = const { Cell::new(None) };
}

/// An answer is never dropped: its destructor is the adapter's code, and the instance ends with the call.
macro_rules! answer {
    ($start:expr) => {{
        let answer = heap::bounded(|| $start);
        Box::leak(Box::new(move || answer.next())) as Answer
    }};
}

struct Runner;

impl Guest for Runner {
    fn run(hops: u32, order: Vec<u8>) -> Vec<u8> {
        if let Some(further) = hops.checked_sub(1) {
            return sandbox::run(further, &order);
        }
        let decoded = decode(&order);
        drop(order);
        let reply = match decoded {
            Order::Describe(setup) => describe(*setup),
            Order::Start(setup, request) => start(*setup, *request),
            Order::Next(phase) => next(phase),
            Order::End { failure, is_adapters } => Ok(end(failure, is_adapters)),
        };
        encode(&reply.unwrap_or_else(|(code, message)| Reply::Stopped { code, message }))
    }
}

impl post_mortem::Guest for Runner {
    fn has_overflowed() -> bool {
        heap::has_overflowed()
    }
}

/// The code and message of the guard's verdict.
type Verdict = (String, String);

/// Gives the adapter's configuration, and the origin of its base URL.
fn configure(setup: Setup) -> Result<(Config, Option<String>), Verdict> {
    let Setup { grant, timeouts, budget, base_url, key, fixed_headers, provider_type, options } = setup;
    let endpoint =
        control::configure(&grant, &timeouts, &budget, base_url.as_deref(), key.as_deref(), fixed_headers.as_deref());
    let endpoint = endpoint.map_err(|message| (ErrorCode::InvalidConfig.as_str().into(), message))?;
    let (base_url, origin) = endpoint.map(|endpoint| (endpoint.base_url, endpoint.origin)).unzip();
    Ok((Config { provider_type, base_url, options, extra: Vec::new() }, origin))
}

fn describe(setup: Setup) -> Result<Reply, Verdict> {
    let (config, origin) = configure(setup)?;
    let description = heap::bounded(|| base::describe(&config));
    let problems = heap::bounded(|| base::validate_config(&config));
    pause()?;
    Ok(Reply::Described(Box::new(Described { origin, description, problems })))
}

fn start(setup: Setup, request: Request) -> Result<Reply, Verdict> {
    let (config, _) = &configure(setup)?;
    let request = match request {
        Request::Models => {
            control::begin(JobKind::Models as u8);
            return whole(Reply::Models(heap::bounded(|| models::list_models(config))));
        }
        Request::Tokens(request) => {
            control::begin(JobKind::Tokens as u8);
            return whole(Reply::Tokens(heap::bounded(|| tokens::count_tokens(config, &request))));
        }
        Request::Streamed(job, request) => {
            control::begin(job);
            request
        }
    };
    ANSWER.set(Some(match request {
        Lowered::Text(request) => answer!(text::generate(config, &request)),
        Lowered::Speech(request) => answer!(speech::speak(config, &request)),
        Lowered::Transcription(request) => answer!(transcription::transcribe(config, &request)),
        Lowered::Image(request) => answer!(image::draw(config, &request)),
        Lowered::Embedding(request) => answer!(embedding::embed(config, &request)),
        Lowered::Rerank(request) => answer!(rerank::rerank(config, &request)),
        Lowered::Relay(request) => {
            control::relay();
            answer!(relay::relay(config, &request))
        }
    }));
    pause()?;
    next(None)
}

fn whole(reply: Reply) -> Result<Reply, Verdict> {
    pause().map(|()| reply)
}

fn next(phase: Option<u8>) -> Result<Reply, Verdict> {
    control::resume(phase);
    let events = ANSWER.get().map(heap::bounded).unwrap_or_default();
    pause()?;
    let is_relayed = events.iter().any(|event| matches!(event, Event::Custom(custom) if custom.kind == RELAYED));
    Ok(Reply::Events(events, is_relayed.then(control::take_relayed_head).flatten()))
}

fn end(failure: Failure, is_adapters: bool) -> Reply {
    let failure = if is_adapters { explain(failure) } else { failure };
    let (may_be_taken, ..) = control::outcome(&failure.code);
    let relayed_head = control::take_relayed_head();
    control::end();
    Reply::Ended(Outcome { failure, may_be_taken, relayed_head })
}

fn explain(Failure { code, message, http_status, request_id, retry_after_ms, is_final, scope }: Failure) -> Failure {
    let control::Failure { code, message, http_status, request_id, retry_after_ms, is_final, scope } =
        control::explain(&control::Failure { code, message, http_status, request_id, retry_after_ms, is_final, scope });
    Failure { code, message, http_status, request_id, retry_after_ms, is_final, scope }
}

/// Stops the guard's clock while the gateway and its reader have their turn.
fn pause() -> Result<(), Verdict> {
    control::pause().map_or(Ok(()), Err)
}
