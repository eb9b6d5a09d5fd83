//! Makes a fork safe.
//!
//! A child inherits every lock as it was, with no thread to release it. So the host's threads stop at a gate for the
//! moment of the fork. If one was at work all the same, the child gives errors, where it might have hung.

use std::{
    sync::{
        OnceLock,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant},
};

use tolmach::ErrorCode;

use super::Process;
use crate::{Failure, Result};

const MAX_WAIT: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_micros(500);

static GENERATION: AtomicUsize = AtomicUsize::new(0);

/// It has no lock of its own, since a child reads it.
#[derive(Default)]
pub(crate) struct Gate {
    working: AtomicUsize,
    forks: AtomicUsize,
    obstacle: OnceLock<&'static str>,
}

/// Stops the host's threads, and waits up to two seconds for that. Call [`after_in_parent`] next.
pub fn before() {
    let process = Process::current();
    let gate = &process.gate;
    gate.forks.fetch_add(1, SeqCst);
    let Some(Ok(threads)) = process.threads.get() else { return };
    // A thread that always has work never parks, so it is brought to the gate by a task.
    let busy = std::iter::repeat_n(threads.busy.handle(), threads.busy.metrics().num_workers());
    for runtime in busy.chain([&threads.calls]) {
        runtime.spawn(async {
            gate.leave();
            gate.enter();
        });
    }
    let began = Instant::now();
    while gate.working.load(SeqCst) > 0 && began.elapsed() < MAX_WAIT {
        thread::sleep(POLL_INTERVAL);
    }
}

/// Lets the host's threads go on.
pub fn after_in_parent() {
    Process::current().gate.forks.fetch_update(SeqCst, SeqCst, |forks| forks.checked_sub(1)).ok();
}

/// A number that is higher in a forked child than in its parent. A process's id won't do: a child can have an
/// ancestor's, and asking for it is a system call.
pub(super) fn generation() -> usize {
    static IS_COUNTING: AtomicBool = AtomicBool::new(false);
    // A lock here could be left held by a fork, and counting each fork twice does no harm.
    if !IS_COUNTING.load(SeqCst) {
        #[cfg(unix)]
        count_forks();
        IS_COUNTING.store(true, SeqCst);
    }
    GENERATION.load(SeqCst)
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "fork handlers have no safe interface")]
fn count_forks() {
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, SeqCst);
    }
    // SAFETY: the handler only changes an atomic, which a child may do.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
}

impl Gate {
    pub fn enter(&self) {
        loop {
            // It waits uncounted, or a fork could find it counted though it holds nothing.
            while self.forks.load(SeqCst) > 0 {
                thread::sleep(POLL_INTERVAL);
            }
            self.working.fetch_add(1, SeqCst);
            if self.forks.load(SeqCst) == 0 {
                return;
            }
            self.leave();
        }
    }

    pub fn leave(&self) {
        self.working.fetch_sub(1, SeqCst);
    }

    /// From now on no forked child can have a host, since the parent has done this.
    pub fn forbid_children(&self, obstacle: &'static str) {
        self.obstacle.get_or_init(|| obstacle);
    }

    pub fn check_in_child(&self) -> Result<()> {
        let was_working = (self.working.load(SeqCst) > 0).then_some("was in the middle of a host's work");
        let Some(obstacle) = self.obstacle.get().copied().or(was_working) else { return Ok(()) };
        let message = format!(
            "this process was forked from one that {obstacle}, so it can't use a host; \
             fork before the first call, or spawn the process instead"
        );
        Err(Failure::new(ErrorCode::Unsupported, message))
    }
}
