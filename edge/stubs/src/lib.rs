//! Interfaces that an adapter may import at the edge, but never call.
//!
//! Some languages' runtimes import sockets whether or not they use them. Every function here traps. The
//! contract's types are here so that the composed component need not import them, its jobs for adapters without them, and
//! `sandbox` to end the chain.
#![cfg(target_arch = "wasm32")]
#![allow(missing_docs, unsafe_code, unused, clippy::all, clippy::undocumented_unsafe_blocks)]

wit_bindgen::generate!({ path: ["../../wit", "../wit"], world: "tolmach:edge/stubs", generate_all, stubs });
