//! Why an instance stopped.

use tolmach_core::{Error, ErrorCode, ErrorScope};
use tolmach_policy::{Budget, printable, violation};
use wasmtime::{PoolConcurrencyLimitError, Trap, component::ResourceTableError};
use wasmtime_wasi::I32Exit;

use super::{MAX_TRANSFER_BYTES, memory::MemoryExceeded};

pub fn explain(error: &wasmtime::Error, budget: &Budget) -> Error {
    if let Some(overloaded) = error.downcast_ref::<Error>() {
        return overloaded.clone();
    }
    let cause = error.root_cause().to_string();
    let (code, message) = if let Some(Trap::OutOfFuel) = error.downcast_ref() {
        return Budget::fuel_exhausted();
    } else if error.is::<MemoryExceeded>() {
        return budget.memory_exceeded();
    } else if matches!(error.downcast_ref(), Some(ResourceTableError::Full)) || is_about_counts(&cause) {
        return Budget::too_many_resources();
    } else if error.is::<PoolConcurrencyLimitError>() {
        return shortage("every slot of the sandbox is in use".into());
    } else if let Some(I32Exit(status)) = error.downcast_ref() {
        (ErrorCode::AdapterCrashed, format!("the adapter exited with status {status}"))
    } else if let Some(trap) = error.downcast_ref::<Trap>() {
        (ErrorCode::AdapterCrashed, format!("the adapter crashed: {trap}"))
    } else if cause.contains("too much data") {
        return violation(format_args!("it passed more than {} MiB at once", MAX_TRANSFER_BYTES >> 20));
    } else if cause.ends_with(')') && cause.contains("(os error ") {
        return shortage(format!("the sandbox can't run the adapter: {}", printable(&cause)));
    } else {
        return violation(printable(&cause));
    };
    Error::new(code, message)
}

fn shortage(message: String) -> Error {
    let mut error = Error::new(ErrorCode::Unavailable, message);
    error.scope = Some(ErrorScope::Call);
    error
}

/// wasmtime has no types for these errors. Tests pin their words.
fn is_about_counts(cause: &str) -> bool {
    cause.contains("resource limit exceeded") || cause.contains("handle limit exceeded")
}
