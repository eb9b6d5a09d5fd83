//! The WASI that an adapter gets at the edge.
//!
//! The adapter's every way to wait, write or reach out ends here, in a memory of its own that holds the key. Requests
//! pass the policy's `Gate` as they do in the host, and only then reach the runtime's `transport`.
#![cfg(target_arch = "wasm32")]
#![deny(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod call;
mod control;
mod exchange;
mod heap;
mod meter;
#[cfg(feature = "sigv4")]
mod signing;
mod wasi;

#[allow(missing_docs, unsafe_code, clippy::all, clippy::undocumented_unsafe_blocks, clippy::unwrap_used)]
mod bindings {
    use crate::Guard;

    wit_bindgen::generate!({ path: ["../../wit", "../wit"], world: "tolmach:edge/guard", generate_all });
    export!(Guard);
}

struct Guard;
