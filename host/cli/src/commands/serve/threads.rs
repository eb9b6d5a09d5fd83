//! The threads that serve requests.
//!
//! Each has a runtime of its own, so a request's memory stays in one processor's cache. With work stealing, a small
//! call costs nearly twice as much. Work stealing is for the calls that compute, which would hold up their neighbours.

use std::{future::pending, io, num::NonZeroUsize, thread};

use tokio::runtime::{Builder, Handle, Runtime};

/// The current runtime, and as many new ones as make up `count`. They run until the program exits.
pub fn start(count: NonZeroUsize) -> io::Result<Vec<Handle>> {
    let others = (1..count.get()).map(|number| {
        let runtime = crate::one_thread_runtime()?;
        let handle = runtime.handle().clone();
        thread::Builder::new().name(format!("serve-{number}")).spawn(move || runtime.block_on(pending::<()>()))?;
        Ok(handle)
    });
    others.chain([Ok(Handle::current())]).collect()
}

/// A runtime for the calls that keep a thread busy, unless there is to be only one thread.
pub fn for_busy_calls(count: NonZeroUsize) -> io::Result<Option<Runtime>> {
    let start = || Builder::new_multi_thread().worker_threads(count.get()).thread_name("busy").enable_all().build();
    (count.get() > 1).then(start).transpose()
}
