//! What a call's client shares with the bodies of its responses.

use std::{
    sync::{Arc, Mutex, PoisonError},
    task::Waker,
};

use tokio::time::Instant;
use tolmach_policy::Gate;

use super::network::Download;

#[derive(Clone)]
pub struct SharedState(Arc<Mutex<State>>);

#[derive(Default)]
pub struct State {
    pub gate: Gate,
    pub last_heard: Option<Instant>,
    pub awaiting_verdict: Option<Waker>,
    /// Set if the call has ended with a whole answer.
    pub complete: bool,
    /// A body that the adapter left unread, whose connection may yet be saved.
    pub unread: Option<Box<Download>>,
}

impl SharedState {
    pub fn new(gate: Gate) -> Self {
        Self(Arc::new(Mutex::new(State { gate, ..State::default() })))
    }

    /// Takes a step under the lock, and wakes the call if that has given it a verdict.
    pub fn with<T>(&self, step: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let result = step(&mut state);
        if state.gate.verdict().is_some()
            && let Some(waker) = state.awaiting_verdict.take()
        {
            waker.wake();
        }
        result
    }
}

impl State {
    /// Keeps an unfinished body until it is known how the call ends.
    pub fn keep_unread(&mut self, download: Box<Download>) {
        if self.complete {
            download.drain();
        } else if self.gate.is_open() {
            self.unread = Some(download);
        }
    }
}
