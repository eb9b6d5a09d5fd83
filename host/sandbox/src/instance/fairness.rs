//! Makes a busy adapter give up its thread, so that timers and other calls go on.
//!
//! It goes by time and not by fuel, since a loop over costly host calls burns almost none.

use std::{
    cell::Cell,
    future::poll_fn,
    io,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    task::Poll,
    thread::{self, Thread},
    time::Duration,
};

use tokio::runtime::Handle;
use tolmach_core::LARGE_INPUT_BYTES;
use wasmtime::{Engine, Store, UpdateDeadline};

use super::{
    MAX_TRANSFER_BYTES, State,
    handover::{Stage, replace_stage},
};

/// An adapter holds its thread for at most two of these at a stretch.
const TICK: Duration = Duration::from_millis(4);

thread_local! {
    static JUST_RESUMED: Cell<bool> = const { Cell::new(false) };
    static YIELDED: Cell<bool> = const { Cell::new(false) };
}

/// Notes that the task of a call has been given the thread.
pub fn resumed() {
    JUST_RESUMED.set(true);
}

pub fn share_the_thread(store: &mut Store<State>) {
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(|mut store| {
        match replace_stage(Stage::None) {
            Stage::None => {}
            // An honest adapter only frees its result, and is done before the next tick.
            Stage::Copied => {
                replace_stage(Stage::Late);
                return Ok(UpdateDeadline::Continue(1));
            }
            Stage::Late => store.data_mut().result.grow_to(MAX_TRANSFER_BYTES as u64)?,
        }
        // The first tick that a guest sees has usually passed while it waited for its vendor.
        if JUST_RESUMED.replace(false) {
            return Ok(UpdateDeadline::Continue(1));
        }
        YIELDED.set(true);
        let pause = async {
            tokio::task::yield_now().await;
            // Its deadline is set anew, so the next tick is one that it has run into.
            JUST_RESUMED.set(false);
        };
        Ok(UpdateDeadline::YieldCustom(1, Box::pin(pause)))
    });
}

/// Starts a call's task, which moves to `busy_runtime` when its adapter first has to give up the thread.
/// One with a large input starts there, since the host's own work on that can't be interrupted.
pub fn spawn(call: impl Future<Output = ()> + Send + 'static, busy_runtime: Option<Handle>, input_bytes: u64) {
    let mut call = Box::pin(call);
    if let Some(runtime) = busy_runtime.as_ref().filter(|_| input_bytes >= LARGE_INPUT_BYTES) {
        runtime.spawn(call);
        return;
    }
    tokio::spawn(async move {
        let moves_to = poll_fn(|context| {
            YIELDED.set(false);
            match (call.as_mut().poll(context), &busy_runtime) {
                (Poll::Ready(()), _) => Poll::Ready(None),
                (Poll::Pending, Some(runtime)) if YIELDED.get() => Poll::Ready(Some(runtime)),
                (Poll::Pending, _) => Poll::Pending,
            }
        });
        if let Some(runtime) = moves_to.await {
            runtime.spawn(call);
        }
    });
}

/// A thread that advances the engine's epoch while there are instances.
pub struct Ticker {
    instances: Arc<AtomicUsize>,
    thread: Thread,
}

/// Keeps the ticker going.
pub struct TickerGuard(Arc<AtomicUsize>);

impl Ticker {
    pub fn start(engine: &Engine) -> io::Result<Self> {
        let instances = Arc::<AtomicUsize>::default();
        let engine = engine.weak();
        let counted = Arc::downgrade(&instances);
        let thread = thread::Builder::new().name("tolmach-ticker".into()).spawn(move || {
            while let Some(instances) = counted.upgrade().map(|count| count.load(Ordering::Relaxed)) {
                if instances == 0 {
                    thread::park();
                }
                thread::sleep(TICK);
                if let Some(engine) = engine.upgrade() {
                    engine.increment_epoch();
                }
            }
        })?;
        Ok(Self { instances, thread: thread.thread().clone() })
    }

    pub fn keep_running(&self) -> TickerGuard {
        if self.instances.fetch_add(1, Ordering::Relaxed) == 0 {
            self.thread.unpark();
        }
        TickerGuard(self.instances.clone())
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        // The count goes first, so that the thread finds it gone when it wakes.
        self.instances = Arc::default();
        self.thread.unpark();
    }
}

impl Drop for TickerGuard {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}
