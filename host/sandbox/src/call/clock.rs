//! A call's deadlines.

use std::sync::{Mutex, PoisonError};

use tokio::time::{Instant, sleep_until};
use tolmach_core::Error;
use tolmach_policy::{CallPhase, Deadline, Waits};

use crate::egress::GatedClient;

/// No timer is touched for each token: the watchdog wakes now and then, and looks at what has happened.
pub struct Clock {
    waits: Waits,
    pub started: Instant,
    latest: Mutex<(CallPhase, Instant)>,
}

impl Clock {
    pub fn start(waits: Waits, phase: CallPhase) -> Self {
        let started = Instant::now();
        Self { waits, started, latest: Mutex::new((phase, started)) }
    }

    pub fn enter(&self, phase: CallPhase) {
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = (phase, Instant::now());
    }

    pub fn phase(&self) -> CallPhase {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner).0
    }

    /// Waits until a deadline has passed.
    pub async fn expired(&self, client: &GatedClient) -> Error {
        loop {
            let (phase, since) = *self.latest.lock().unwrap_or_else(PoisonError::into_inner);
            let heard = client.last_heard().unwrap_or(since);
            let deadline = Deadline::next(self.waits, phase, since - self.started, heard - self.started);
            let due = self.started + deadline.at;
            let now = Instant::now();
            if due <= now {
                return deadline.error();
            }
            // A phase that begins during the sleep can't end before its own limit has passed.
            sleep_until(due.min(now + self.waits.idle.min(self.waits.first_token))).await;
        }
    }
}
