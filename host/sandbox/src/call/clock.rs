//! A call's deadlines.

use std::{
    sync::{Mutex, PoisonError},
    time::Duration,
};

use tokio::time::{Instant, sleep_until};
use tolmach_core::{BlockKind, Error, ErrorCode, Event};
use tolmach_egress::Gate;

use crate::settings::Waits;

/// What the call is waiting for, which decides how long it may.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    /// A short reply, whole.
    Reply,
    /// The first content. A vendor's pings don't put this off, but an adapter's progress does.
    FirstToken,
    Reasoning,
    Content,
    /// The caller, who may take its time.
    Reader,
}

impl Phase {
    /// The phase after an event, if that counts as a sign of life.
    pub fn after(self, event: &Event) -> Option<Self> {
        match event {
            Event::Reasoning { .. } if event.is_content() => Some(Self::Reasoning),
            _ if event.is_content() => Some(Self::Content),
            Event::Accepted { .. } | Event::Progress(_) => Some(self),
            _ if self == Self::FirstToken => None,
            Event::BlockStart { kind: BlockKind::Reasoning, .. } => Some(Self::Reasoning),
            _ => Some(self),
        }
    }
}

/// No timer is touched for each token: the watchdog wakes now and then, and looks at what has happened.
pub struct Clock {
    waits: Waits,
    pub started: Instant,
    latest: Mutex<(Phase, Instant)>,
}

impl Clock {
    pub fn start(waits: Waits, phase: Phase) -> Self {
        let started = Instant::now();
        Self { waits, started, latest: Mutex::new((phase, started)) }
    }

    pub fn enter(&self, phase: Phase) {
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = (phase, Instant::now());
    }

    /// Waits until a deadline has passed.
    pub async fn expired(&self, gate: &Gate) -> Error {
        let Waits { first_token, idle, read, total, .. } = self.waits;
        loop {
            let (phase, since) = *self.latest.lock().unwrap_or_else(PoisonError::into_inner);
            let heard = since.max(gate.last_heard().unwrap_or(since));
            let whole = (self.started, total, "the call did not end within", "total");
            let current = match phase {
                Phase::Reply => (since, read, "the reply did not arrive within", "read"),
                Phase::FirstToken => (since, first_token, "no content arrived within", "first_token"),
                Phase::Reasoning => (heard, first_token, "the model reasoned in silence for", "first_token"),
                Phase::Content => (heard, idle, "the answer stalled for", "idle"),
                Phase::Reader => whole,
            };
            let (from, limit, what, setting) = std::cmp::min_by_key(whole, current, |&(from, limit, ..)| from + limit);
            let now = Instant::now();
            if from + limit <= now {
                return Error::new(ErrorCode::Timeout, format!("{what} {limit:?} (`timeouts.{setting}`)"));
            }
            // A phase that begins during the sleep can't end before its own limit has passed.
            let shortest: Duration = idle.min(first_token);
            sleep_until((from + limit).min(now + shortest)).await;
        }
    }
}
