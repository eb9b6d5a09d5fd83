//! The adapters and presets that come with tolmach.
//!
//! Each adapter is a Cargo feature. The build script compiles `adapters/NAME` to a component, or takes `NAME.wasm`
//! from the folder that `TOLMACH_PREBUILT_ADAPTERS` names.
#![doc = include_str!("../manifest/README.md")]

/// An adapter inside the program. It has no more powers than one from a file.
#[derive(Clone, Copy)]
pub struct Bundled {
    /// Its name, which is also its first type and its Cargo feature.
    pub name: &'static str,
    /// Its types and their grants, as YAML.
    pub manifest: &'static str,
    /// The WebAssembly component.
    pub component: &'static [u8],
}

/// Every adapter whose feature is on, in alphabetical order.
pub static ADAPTERS: &[Bundled] = include!(concat!(env!("OUT_DIR"), "/adapters.rs"));

/// The components that `tolmach edge build` puts around an adapter, built from `edge/NAME` or taken from `edge-NAME.wasm`.
#[cfg(feature = "edge-components")]
pub mod edge {
    /// The entry of the `wasi:http` component.
    pub static FRONT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/edge-front.wasm"));
    /// The host's server, router and checks.
    pub static GATEWAY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/edge-gateway.wasm"));
    /// Holds the key, and is the adapter's WASI.
    pub static GUARD: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/edge-guard.wasm"));
    /// Drives the gateway, and carries the guard's requests, over `wasi:http`.
    pub static LINK: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/edge-link.wasm"));
    /// Calls the adapter for the gateway.
    pub static RUNNER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/edge-runner.wasm"));
    /// A guard that also signs with SigV4.
    pub static SIGNING_GUARD: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/edge-signing-guard.wasm"));
    /// What the adapter may import but never call.
    pub static STUBS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/edge-stubs.wasm"));
}
