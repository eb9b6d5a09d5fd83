//! What the Python and Node packages share: all that is not about a language.
//!
//! The host's code runs only on this crate's threads. A package holds handles, whose [`Task`]s any executor can poll,
//! so it never lends a thread of its own to an adapter.

mod call;
mod failure;
mod feed;
mod history;
mod host;
mod packed;
mod process;
mod provider;
mod service;
mod task;
mod uploads;

use std::process::ExitCode;

pub use call::{Call, Options};
pub use failure::{Failure, Result, WrittenProblem};
pub use history::{dump_history, load_history};
pub use host::{Host, Settings, Source};
pub use packed::{Gathered, PLACEHOLDER, Packed};
pub use process::{Local, fork, runtime};
pub use provider::Provider;
pub use service::{BASE_URL, Body, Response, flush};
pub use task::Task;
pub use tolmach::{self, Answer, CompileHelper, Event, run_compile_helper};
pub use uploads::{Upload, approve, read_key};

/// [`run_compile_helper`], for a process that Rust's `main` doesn't end.
pub fn compile_for_parent() -> u8 {
    exit_status(run_compile_helper())
}

/// The number in an [`ExitCode`], which has no method to tell it.
pub fn exit_status(code: ExitCode) -> u8 {
    (0..=u8::MAX).find(|number| ExitCode::from(*number) == code).unwrap_or(1)
}

fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
