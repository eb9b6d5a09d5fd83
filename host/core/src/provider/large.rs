//! Work on large inputs, away from the threads that serve calls.
//!
//! Reading a body of many parts can take a second, and every other call on that thread would wait for it.

use crate::EventStream;

/// From this size on, an input is large. Below it, a change of threads costs more than it saves.
pub const LARGE_INPUT_BYTES: u64 = 1 << 20;

/// Does work on an input of this many bytes: on another thread if it is large, and else at once.
pub async fn off_thread_if_large<T: Send + 'static>(bytes: u64, work: impl FnOnce() -> T + Send + 'static) -> T {
    if needs_thread(bytes) { Box::pin(off_thread(work)).await } else { work() }
}

/// WebAssembly has only the one.
fn needs_thread(bytes: u64) -> bool {
    cfg!(not(target_arch = "wasm32")) && bytes >= LARGE_INPUT_BYTES
}

#[cfg(target_arch = "wasm32")]
async fn off_thread<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[cfg(not(target_arch = "wasm32"))]
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    use std::{future::pending, panic::resume_unwind, sync::LazyLock, thread::available_parallelism};

    use tokio::{sync::Semaphore, task::spawn_blocking};

    /// One for each processor, which also bounds the memory that such work has in hand.
    static TURNS: LazyLock<Semaphore> =
        LazyLock::new(|| Semaphore::new(available_parallelism().map_or(1, usize::from)));

    let turn = TURNS.acquire().await;
    let finished = spawn_blocking(move || {
        let _turn = turn;
        work()
    });
    match finished.await.map_err(|error| error.try_into_panic()) {
        Ok(value) => value,
        Err(Ok(panic)) => resume_unwind(panic),
        // The runtime is shutting down, and drops this task next.
        Err(Err(_)) => pending().await,
    }
}

impl EventStream {
    /// Starts a call that must first read an input of this many bytes, as [`off_thread_if_large`] does.
    pub fn after_reading(bytes: u64, start: impl FnOnce() -> Self + Send + 'static) -> Self {
        if needs_thread(bytes) { Self::from_future(off_thread(start)) } else { start() }
    }
}
