//! What needs no host.

use std::time::Duration;

use napi::Env;
use napi_derive::napi;
use tokio::time::timeout;
use tolmach_bindings::{self as shared, Failure, tolmach::ErrorCode};

use crate::values::{Input, Output, throw};

/// How long a store that doesn't answer can delay the exit.
const MAX_FLUSH: Duration = Duration::from_secs(2);

#[napi]
pub const BASE_URL: &str = shared::BASE_URL;

#[napi]
pub const PLACEHOLDER: &str = shared::PLACEHOLDER;

/// Makes this process a compile helper, and gives its exit code.
#[napi]
pub fn compile_for_parent() -> u8 {
    shared::compile_for_parent()
}

/// Saves the latest usage. It blocks, since the event loop runs no more at an exit.
#[napi(catch_unwind)]
pub fn flush(env: &Env) -> napi::Result<()> {
    let late = |_| Failure::new(ErrorCode::Timeout, "the latest usage was not saved: the store did not answer");
    let flush = async { timeout(MAX_FLUSH, shared::flush()).await.map_err(late)? };
    shared::runtime().and_then(|runtime| runtime.block_on(flush)).map_err(|failure| throw(env, &failure))
}

#[napi(catch_unwind)]
pub fn dump_history(env: &Env, messages: Input) -> napi::Result<String> {
    shared::dump_history(messages.into()).map_err(|failure| throw(env, &failure))
}

#[napi(catch_unwind)]
pub fn load_history(env: &Env, stored: String) -> napi::Result<Output> {
    shared::load_history(&stored).map(Output::from).map_err(|failure| throw(env, &failure))
}
