//! Runs untrusted tolmach adapters in wasmtime.
//!
//! A [`Sandbox`] loads a component as an [`Adapter`], and an adapter with [`ProviderSettings`] makes a
//! [`SandboxedProvider`]. Each call of that provider gets a fresh instance, its own budget, and one way out.

#![deny(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod adapter;
mod call;
pub mod egress;
mod engine;
mod exports;
mod files;
mod instance;
mod jobs;
mod load;
mod other_wire;
mod provider;
mod sandbox;
mod settings;
mod shared_limits;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use adapter::Adapter;
pub use files::Files;
pub use load::{CompileHelper, Digest, LoadError, MAX_COMPONENT_BYTES, run_compile_helper};
pub use other_wire::WireSource;
pub use provider::{SandboxedProvider, SetupError};
pub use sandbox::{CompileObserver, Sandbox, SandboxOptions};
pub use settings::ProviderSettings;
pub use shared_limits::SharedLimits;
pub use tolmach_policy::{Asks, AuthAsk, DeclaredOption, Defaults, Description, Limits, SettingProblem, Timeouts};

/// The version of the contract that this host implements.
pub const CONTRACT_VERSION: &str = "0.1.0";

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
