//! The clock and the timers that calls wait on.
//!
//! On a host they are Tokio's. In WebAssembly the clock is WASI's, and the embedder's executor keeps `Timers` for each
//! task: when the task can't go on, it waits for its own I/O or until the next of those is due.

#[cfg(any(target_arch = "wasm32", test))]
mod timers;

#[cfg(target_arch = "wasm32")]
pub use std::time::Instant;

#[cfg(target_arch = "wasm32")]
pub use timers::{Sleep, Timers, sleep, sleep_until};
#[cfg(not(target_arch = "wasm32"))]
pub use tokio::time::{Instant, Sleep, sleep, sleep_until};

/// Does some work, unless the deadline comes first.
pub async fn before<T>(deadline: Instant, work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        done = work => Some(done),
        () = sleep_until(deadline) => None,
    }
}
