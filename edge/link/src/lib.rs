//! The guard's `transport` on a WASI runtime, and the response to the client, which it watches while the adapter waits.
#![cfg(target_arch = "wasm32")]

mod client;
mod exchange;

use std::{cell::RefCell, collections::BTreeMap};

use bindings::{
    exports::tolmach::edge::{
        files,
        transport::{Arrival, Guest, Request},
    },
    wasi::{clocks::monotonic_clock::subscribe_duration, io::poll::poll},
};
use exchange::Exchange;

#[allow(missing_docs, unsafe_code, clippy::all, clippy::undocumented_unsafe_blocks)]
mod bindings {
    use crate::Link;

    wit_bindgen::generate!({ path: ["../../wit", "../wit"], world: "tolmach:edge/link", generate_all });
    export!(Link);
}

/// WASI can't wait for a stream to close, so the client is looked at this often.
const CLIENT_CHECK_MS: u64 = 500;

thread_local! {
    static EXCHANGES: RefCell<BTreeMap<u32, Exchange>> = RefCell::default();
}

struct Link;

impl Guest for Link {
    fn send(number: u32, request: Request) {
        let exchange = Exchange::send(request).unwrap_or_else(Exchange::Failed);
        EXCHANGES.with_borrow_mut(|exchanges| exchanges.insert(number, exchange));
    }

    fn take(number: u32) -> Option<Arrival> {
        EXCHANGES.with_borrow_mut(|exchanges| exchanges.get_mut(&number)?.take())
    }

    fn close(number: u32) {
        EXCHANGES.with_borrow_mut(|exchanges| exchanges.remove(&number));
    }

    fn wait(numbers: Vec<u32>, ms: u64) -> bool {
        let timer = subscribe_duration(nanoseconds(ms.min(CLIENT_CHECK_MS)));
        EXCHANGES.with_borrow(|exchanges| {
            let awaited = numbers.iter().filter_map(|number| exchanges.get(number)).flat_map(Exchange::pollables);
            poll(&awaited.chain([&timer]).collect::<Vec<_>>());
        });
        client::is_connected()
    }

    fn report_abort(code: String, message: String) {
        eprintln!("the adapter was stopped: {code}: {message}");
    }
}

/// A single component has nowhere to keep any.
impl files::Guest for Link {
    fn granted() -> Vec<(String, u64)> {
        Vec::new()
    }

    fn read(_: u32, _: u64, _: u64) -> Vec<u8> {
        Vec::new()
    }
}

fn nanoseconds(ms: u64) -> u64 {
    ms.saturating_mul(1_000_000)
}
