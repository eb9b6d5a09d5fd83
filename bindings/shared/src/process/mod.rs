//! The threads on which every host of a process runs.

pub mod fork;
mod local;
#[cfg(unix)]
mod signals;

use std::{future::pending, io, thread, time::Duration};

use tokio::runtime::{Builder, Handle, Runtime};
use tolmach::ErrorCode;

use self::fork::Gate;
pub use self::local::Local;
pub(crate) use self::local::PerProcess;
use crate::{Failure, Result};

const MAX_BUSY_THREADS: usize = 8;
/// A fork waits for the threads that do blocking work to end.
const BLOCKING_KEEP_ALIVE: Duration = Duration::from_millis(50);

static PROCESSES: PerProcess<Process> = PerProcess::new();

#[derive(Default)]
pub(crate) struct Process {
    pub gate: Gate,
    threads: std::sync::OnceLock<Result<Threads>>,
}

/// They are never stopped or joined, so the process can exit whatever they are doing.
pub(crate) struct Threads {
    /// Has one thread: with work stealing, a small call costs nearly twice as much.
    pub calls: Handle,
    /// For the calls that compute, as a local model's do.
    pub busy: Runtime,
}

/// The runtime of this process's calls. It starts when it is first needed.
pub fn runtime() -> Result<&'static Handle> {
    let threads = Process::current().threads()?;
    // The host's threads look too, but only as they wake, and under load they never sleep.
    #[cfg(unix)]
    signals::reclaim();
    Ok(&threads.calls)
}

impl Process {
    pub fn current() -> &'static Self {
        PROCESSES.get_or_init(Self::default)
    }

    pub fn threads(&'static self) -> Result<&'static Threads> {
        let start = || {
            PROCESSES.of_ancestors().try_for_each(|ancestor| ancestor.gate.check_in_child())?;
            #[cfg(unix)]
            signals::note_sandbox_handlers();
            let failure = |error| Failure::new(ErrorCode::Overloaded, format!("a thread can't be started: {error}"));
            Threads::start(&self.gate).map_err(failure)
        };
        self.threads.get_or_init(start).as_ref().map_err(Clone::clone)
    }
}

impl Threads {
    fn start(gate: &'static Gate) -> io::Result<Self> {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let mut busy = Builder::new_multi_thread();
        busy.worker_threads(cores.min(MAX_BUSY_THREADS)).thread_name("tolmach-busy");
        let calls = build(Builder::new_current_thread().thread_name("tolmach-blocking"), gate)?;
        let threads = Self { calls: calls.handle().clone(), busy: build(&mut busy, gate)? };
        thread::Builder::new().name("tolmach".into()).spawn(move || {
            begin_work(gate);
            calls.block_on(pending::<()>());
        })?;
        Ok(threads)
    }
}

fn build(builder: &mut Builder, gate: &'static Gate) -> io::Result<Runtime> {
    builder
        .enable_all()
        .thread_keep_alive(BLOCKING_KEEP_ALIVE)
        .on_thread_start(|| begin_work(gate))
        .on_thread_unpark(|| begin_work(gate))
        .on_thread_park(|| gate.leave())
        .on_thread_stop(|| gate.leave())
        .build()
}

fn begin_work(gate: &Gate) {
    gate.enter();
    #[cfg(unix)]
    signals::claim_thread();
}
