//! The executor. A call is polled only in a step of its own, since on workerd its I/O belongs to its request.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Wake, Waker},
};

use tolmach_core::time::{Instant, Timers};

use crate::{
    bindings::exports::tolmach::edge::gateway::{Action, Input, Output},
    port::{self, Port},
};

thread_local! {
    static TASKS: RefCell<BTreeMap<u32, Task>> = const { RefCell::new(BTreeMap::new()) };
    static RUNNING: Cell<Option<u32>> = const { Cell::new(None) };
}

struct Task {
    future: Pin<Box<dyn Future<Output = ()>>>,
    port: Port,
    signal: Arc<Signal>,
    timers: Timers,
    /// When the driver will tick.
    tick: Option<Instant>,
}

struct Signal {
    call: u32,
    is_woken: AtomicBool,
}

pub fn start(call: u32, future: impl Future<Output = ()> + 'static) -> Vec<Output> {
    let signal = Arc::new(Signal { call, is_woken: true.into() });
    Task { future: Box::pin(future), port: Port::default(), signal, timers: Timers::default(), tick: None }.step()
}

pub fn resume(call: u32, input: Input, sandbox: u32, data: Vec<u8>) -> Vec<Output> {
    let Some(mut task) = TASKS.with_borrow_mut(|tasks| tasks.remove(&call)) else { return Vec::new() };
    RUNNING.set(Some(call));
    match input {
        Input::Tick => task.tick = None,
        _ => task.port.answer(input, sandbox, data),
    }
    task.step()
}

pub fn close(call: u32) -> Vec<Output> {
    drop(TASKS.with_borrow_mut(|tasks| tasks.remove(&call)));
    port::take_outputs()
}

impl Task {
    fn step(mut self) -> Vec<Output> {
        let call = self.signal.call;
        RUNNING.set(Some(call));
        if self.poll() {
            drop(self);
            port::tell(Action::End, 0, Vec::new());
        } else {
            TASKS.with_borrow_mut(|tasks| tasks.insert(call, self));
        }
        RUNNING.set(None);
        port::take_outputs()
    }

    /// Runs the call as far as it can go, and gives whether it has ended.
    fn poll(&mut self) -> bool {
        let waker = Waker::from(self.signal.clone());
        let context = &mut Context::from_waker(&waker);
        let mut due = self.timers.fire();
        while self.signal.is_woken.swap(false, Relaxed) {
            if self.port.enter(|| self.timers.enter(|| self.future.as_mut().poll(context))).is_ready() {
                return true;
            }
            due = self.timers.fire();
        }
        // An early tick costs less than a new timer for each batch.
        if let Some(due) = due.filter(|due| self.tick.is_none_or(|tick| *due < tick)) {
            self.tick = Some(due);
            let ms = due.saturating_duration_since(Instant::now()).as_micros().div_ceil(1000);
            port::tell(Action::Sleep, ms.try_into().unwrap_or(u32::MAX), Vec::new());
        }
        false
    }
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        if !self.is_woken.swap(true, Relaxed) && RUNNING.get() != Some(self.call) {
            port::tell(Action::Wake, self.call, Vec::new());
        }
    }
}
