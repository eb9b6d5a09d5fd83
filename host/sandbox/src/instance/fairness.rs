//! Makes a busy adapter give up its thread, so that timers and other calls go on.
//!
//! It goes by time and not by fuel, since a loop over costly host calls burns almost none.

use std::{
    cell::Cell,
    io,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    thread::{self, Thread},
    time::Duration,
};

use wasmtime::{Engine, Store, UpdateDeadline};

/// An adapter holds its thread for one to two of these at a stretch.
const TICK: Duration = Duration::from_millis(4);

thread_local! {
    static JUST_RESUMED: Cell<bool> = const { Cell::new(false) };
}

/// Notes that the task of a call has been given the thread.
pub fn resumed() {
    JUST_RESUMED.set(true);
}

pub fn share_the_thread<T>(store: &mut Store<T>) {
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(|_| {
        // The first tick that a guest sees has usually passed while it waited for its vendor.
        Ok(match JUST_RESUMED.replace(false) {
            true => UpdateDeadline::Continue(1),
            false => UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())),
        })
    });
}

/// A thread that advances the engine's epoch while there are instances.
pub struct Ticker {
    instances: Arc<AtomicUsize>,
    thread: Thread,
}

/// Keeps the ticker going.
pub struct Ticking(Arc<AtomicUsize>);

impl Ticker {
    pub fn start(engine: &Engine) -> io::Result<Self> {
        let instances = Arc::<AtomicUsize>::default();
        let (engine, counted) = (engine.weak(), Arc::downgrade(&instances));
        let thread = thread::Builder::new().name("tolmach-ticker".into()).spawn(move || {
            while let Some(instances) = counted.upgrade().map(|count| count.load(Ordering::Relaxed)) {
                if instances == 0 {
                    thread::park();
                }
                thread::sleep(TICK);
                engine.upgrade().inspect(Engine::increment_epoch);
            }
        })?;
        Ok(Self { instances, thread: thread.thread().clone() })
    }

    pub fn ticking(&self) -> Ticking {
        if self.instances.fetch_add(1, Ordering::Relaxed) == 0 {
            self.thread.unpark();
        }
        Ticking(self.instances.clone())
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        // The count goes first, so that the thread finds it gone when it wakes.
        self.instances = Arc::default();
        self.thread.unpark();
    }
}

impl Drop for Ticking {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}
