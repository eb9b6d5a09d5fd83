//! The host's own server, router and checks, as one component that does no I/O and never blocks.
//!
//! Each call is a [`task`], which asks its driver for what it needs through the [`port`]. The driver is JavaScript, or
//! the link. A call is a request to the [`server`] or to the [`library`], and both end in a [`provider`].
#![cfg(target_arch = "wasm32")]

mod host;
mod library;
mod plan;
mod port;
mod provider;
mod root;
mod server;
mod settings;
mod task;

use std::hash::{BuildHasher, RandomState};

use bindings::exports::tolmach::edge::gateway::{Guest, Input, Output};
use serde::Deserialize;
use serde_json::value::RawValue;
use tolmach_core::ErrorCode;

#[allow(missing_docs, unsafe_code, clippy::all, clippy::undocumented_unsafe_blocks)]
mod bindings {
    use crate::Gateway;

    wit_bindgen::generate!({ path: ["../../wit", "../wit"], world: "tolmach:edge/gateway-component" });
    export!(Gateway);
}

/// What a call starts from.
#[derive(Deserialize)]
struct Opening<'a> {
    /// Calls whose [`Settings`](settings::Settings) have the same text share a host.
    #[serde(borrow)]
    settings: &'a RawValue,
    work: Work<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Work<'a> {
    Http(server::Head),
    #[serde(borrow)]
    Job(library::Call<'a>),
}

struct Gateway;

impl Guest for Gateway {
    fn load(plan: String) {
        // The library seeds itself from the clock, which reads much the same in every fresh instance.
        fastrand::seed(RandomState::new().hash_one(()));
        plan::load(&plan);
    }

    fn step(call: u32, input: Input, sandbox: u32, data: Vec<u8>) -> Vec<Output> {
        match input {
            Input::Open => task::start(call, run(data)),
            Input::Close => task::close(call),
            _ => task::resume(call, input, sandbox, data),
        }
    }
}

async fn run(opening: Vec<u8>) {
    let Opening { settings, work } = match serde_json::from_slice(&opening) {
        Ok(opening) => opening,
        Err(error) => return library::fail(settings::misread(ErrorCode::InvalidRequest, &error)),
    };
    let host = host::with_settings(settings.get()).await;
    match work {
        Work::Http(head) => server::respond(&host, head).await,
        Work::Job(call) => {
            let work = call.read();
            drop(opening);
            library::answer(&host.provider, work).await;
        }
    }
}
