//! The entry of the `wasi:http` component.
//!
//! The link does the work. It can't call the sandboxes, since they call it, so the front carries its orders to them.
#![cfg(target_arch = "wasm32")]

use bindings::{
    exports::wasi::http::incoming_handler::Guest,
    tolmach::edge::{driver, sandbox},
    wasi::http::types::{IncomingRequest, ResponseOutparam},
};

#[allow(missing_docs, unsafe_code, clippy::all, clippy::undocumented_unsafe_blocks)]
mod bindings {
    use crate::Front;

    wit_bindgen::generate!({ path: ["../../wit", "../wit"], world: "tolmach:edge/front", generate_all });
    export!(Front);
}

struct Front;

impl Guest for Front {
    fn handle(request: IncomingRequest, out: ResponseOutparam) {
        let mut next = driver::accept(request, out);
        while let Some(order) = next {
            next = driver::resume(&sandbox::run(order.provider, &order.data));
        }
    }
}
