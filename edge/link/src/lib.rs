//! All the I/O of the `wasi:http` component: the gateway's driver, and the guards' `transport`.
//!
//! They are one component because only the transport runs while an adapter waits. It keeps the gateway going
//! meanwhile, so a silent stream gets its pings, and an adapter that is stopped still ends in a typed error.
#![cfg(target_arch = "wasm32")]

mod call;
mod exchange;
mod request;
mod response;

use std::cell::RefCell;

use bindings::{
    exports::tolmach::edge::{
        driver::{self, Order},
        files,
        transport::{self, Arrival, Request},
    },
    wasi::http::types::{IncomingRequest, ResponseOutparam},
};
use call::Call;

#[allow(missing_docs, unsafe_code, clippy::all, clippy::undocumented_unsafe_blocks)]
mod bindings {
    use crate::Link;

    wit_bindgen::generate!({ path: ["../../wit", "../wit"], world: "tolmach:edge/link", generate_all });
    export!(Link);
}

thread_local! {
    static CALL: RefCell<Call> = RefCell::default();
}

struct Link;

impl driver::Guest for Link {
    fn accept(request: IncomingRequest, out: ResponseOutparam) -> Option<Order> {
        CALL.set(Call::open(request, out));
        CALL.with_borrow_mut(Call::next_order)
    }

    fn resume(reply: Vec<u8>) -> Option<Order> {
        CALL.with_borrow_mut(|call| {
            call.reply(reply);
            call.next_order()
        })
    }
}

impl transport::Guest for Link {
    fn send(number: u32, request: Request) {
        CALL.with_borrow_mut(|call| call.send(number, request));
    }

    fn take(number: u32) -> Option<Arrival> {
        CALL.with_borrow_mut(|call| call.take(number))
    }

    fn close(number: u32) {
        CALL.with_borrow_mut(|call| call.close(number));
    }

    fn wait(numbers: Vec<u32>, ms: u64) -> bool {
        CALL.with_borrow_mut(|call| call.wait(&numbers, ms))
    }

    /// A crash that can be answered comes as an abort, with the verdict.
    fn report_verdict(_: String, _: String) {}

    fn report_abort(code: String, message: String) {
        eprintln!("the adapter was stopped: {code}: {message}");
        CALL.with_borrow_mut(|call| call.end_in(&code, &message));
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
