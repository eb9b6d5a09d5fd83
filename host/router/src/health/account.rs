//! The wait that a vendor asked of an account.

use std::{sync::Mutex, time::Duration};

use tokio::time::Instant;

use crate::lock;

/// One absurd `Retry-After` must not end a provider's service until the process restarts.
const MAX_WAIT: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub(crate) struct Account(Mutex<Option<Instant>>);

impl Account {
    /// When the wait ends, if there is one.
    pub fn free_at(&self, now: Instant) -> Option<Instant> {
        lock(&self.0).filter(|&free| free > now)
    }

    /// Never shortens a wait.
    pub fn wait(&self, time: Duration, now: Instant) {
        let mut free = lock(&self.0);
        *free = (*free).max(Some(now + time.min(MAX_WAIT)));
    }
}
