//! Calls an adapter from inside a component, as `tolmach-sandbox` does from a host.
//!
//! Requests are prepared and events are checked by the host's own code. The guard holds the key and keeps the time.
#![cfg(target_arch = "wasm32")]

mod events;
mod provider;

pub use events::Events;
pub use provider::{Overrides, Provider};

#[allow(missing_docs, unsafe_code, clippy::all, clippy::undocumented_unsafe_blocks)]
mod bindings {
    wit_bindgen::generate!({ path: ["../../wit", "../wit"], world: "tolmach:edge/caller", generate_all });
}
