//! Shares the processor between adapters, and not between calls.
//!
//! Every step of a call is timed. When an adapter's calls on one runtime have used a slice between them, they queue
//! until the runtime's other tasks have had their turn. So a thousand calls, new or old, hold others up as one does.

use std::{
    collections::{BTreeMap, HashMap},
    future::poll_fn,
    mem,
    sync::{Arc, Mutex},
    task::{Context, Poll, Waker},
    time::{Duration, Instant},
};

use tokio::{
    runtime::{self, Handle},
    task::yield_now,
};

use crate::lock;

/// Under one tick, so that a call that had to be interrupted has usually used it up.
const SLICE: Duration = Duration::from_millis(2);
/// A round of the runtime that is this short had nothing else to do.
const IDLE_ROUND: Duration = Duration::from_micros(250);
/// The longest that other tasks have between two slices.
const MAX_PAUSE: Duration = Duration::from_millis(12);
/// A runtime doesn't say when it has gone, so unused queues are dropped when there are this many.
const MAX_QUEUES: usize = 1024;

/// One adapter's share, with a queue on each runtime that runs its calls.
#[derive(Default)]
pub struct ProcessorShare(Mutex<HashMap<runtime::Id, Arc<Mutex<Queue>>>>);

#[derive(Default)]
struct Queue {
    /// How much of the slice has been used.
    spent: Duration,
    /// By ticket. A call that is woken too late for a slice keeps its ticket, and so its place.
    waiting: BTreeMap<u64, Waker>,
    next_ticket: u64,
    /// The first ticket of this slice. It runs even if later ones were quicker to use the slice up.
    due: u64,
    has_dispatcher: bool,
}

/// Runs one call's steps within its adapter's share.
pub struct Turns<'a> {
    share: &'a ProcessorShare,
    runtime: runtime::Id,
    queue: Arc<Mutex<Queue>>,
    ticket: Option<u64>,
}

impl ProcessorShare {
    pub fn turns(&self) -> Turns<'_> {
        let runtime = Handle::current().id();
        let mut queues = lock(&self.0);
        if queues.len() >= MAX_QUEUES {
            queues.retain(|_, queue| Arc::strong_count(queue) > 1);
        }
        Turns { share: self, runtime, queue: queues.entry(runtime).or_default().clone(), ticket: None }
    }
}

impl Turns<'_> {
    /// Takes a step if it is this call's turn, and else wakes the call when it is.
    pub fn poll<T>(&mut self, context: &mut Context<'_>, step: impl FnOnce(&mut Context<'_>) -> Poll<T>) -> Poll<T> {
        if Handle::current().id() != self.runtime {
            *self = self.share.turns();
        }
        if !self.take_turn(context.waker()) {
            return Poll::Pending;
        }
        let began = Instant::now();
        let polled = step(context);
        let elapsed = began.elapsed();
        lock(&self.queue).spent += elapsed;
        polled
    }

    fn take_turn(&mut self, waker: &Waker) -> bool {
        let mut queue = lock(&self.queue);
        let has_time = queue.spent < SLICE;
        let may_run = match self.ticket {
            None => has_time && queue.waiting.is_empty(),
            Some(ticket) => !queue.waiting.contains_key(&ticket) && (has_time || ticket <= queue.due),
        };
        if may_run {
            self.ticket = None;
            return true;
        }
        let ticket = *self.ticket.get_or_insert(queue.next_ticket);
        queue.next_ticket += 1;
        queue.waiting.insert(ticket, waker.clone());
        let has_dispatcher = mem::replace(&mut queue.has_dispatcher, true);
        drop(queue);
        if !has_dispatcher {
            tokio::spawn(dispatch(self.queue.clone()));
        }
        false
    }
}

impl Drop for Turns<'_> {
    fn drop(&mut self) {
        if let Some(ticket) = self.ticket {
            // The waker goes after the lock does, since it may be the last owner of a task.
            let _waker = lock(&self.queue).waiting.remove(&ticket);
        }
    }
}

/// Hands out slices for as long as calls wait. It is a task of its own, since a call may cease to be polled.
async fn dispatch(queue: Arc<Mutex<Queue>>) {
    loop {
        let_others_run().await;
        lock(&queue).begin_slice();
        // Short steps all fit in a few batches, and a long one has few others woken in vain.
        let mut batch = 1;
        while lock(&queue).spent < SLICE {
            let Some(wakers) = lock(&queue).next_batch(batch) else { return };
            wakers.into_iter().for_each(Waker::wake);
            batch = batch.saturating_mul(2);
            requeue().await;
        }
    }
}

impl Queue {
    fn begin_slice(&mut self) {
        self.spent = Duration::ZERO;
        self.due = self.waiting.keys().next().copied().unwrap_or(self.due);
    }

    /// With nobody left to wake, the dispatcher must end.
    fn next_batch(&mut self, count: usize) -> Option<Vec<Waker>> {
        self.has_dispatcher = !self.waiting.is_empty();
        let wakers = (0..count).map_while(|_| self.waiting.pop_first()).map(|(_, waker)| waker).collect();
        self.has_dispatcher.then_some(wakers)
    }
}

/// Lets the runtime look at its sockets and timers and run its other tasks, until it has none left to run.
async fn let_others_run() {
    let began = Instant::now();
    loop {
        let round = Instant::now();
        yield_now().await;
        if round.elapsed() < IDLE_ROUND || began.elapsed() > MAX_PAUSE {
            return;
        }
    }
}

/// Goes to the back of the runtime's queue. Unlike after `yield_now`, another thread can take the task from there.
async fn requeue() {
    let mut is_back = false;
    poll_fn(|context| {
        if mem::replace(&mut is_back, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}
