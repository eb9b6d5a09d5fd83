//! The WASI that an adapter gets at the edge.
//!
//! The adapter's every way to wait, write or reach out ends here, in a memory of its own that holds the key. Requests
//! pass `tolmach-policy` as they do in the host, and only then reach the runtime's `transport`.
#![cfg(target_arch = "wasm32")]
#![deny(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod control;
mod exchange;
#[path = "../../../host/sandbox/src/egress/fault.rs"]
#[allow(dead_code, unfulfilled_lint_expectations, reason = "the host has more ways to fail, and exports them")]
mod fault;
mod gate;
#[path = "../../../host/sandbox/src/egress/hints.rs"]
mod hints;
mod wasi;

#[allow(missing_docs, unsafe_code, clippy::all, clippy::undocumented_unsafe_blocks, clippy::unwrap_used)]
mod bindings {
    use crate::Guard;

    wit_bindgen::generate!({ path: ["../../wit", "../wit"], world: "tolmach:edge/guard", generate_all });
    export!(Guard);
}

struct Guard;
