//! Tells a pooled connection that died without a word from a vendor that doesn't answer.
//!
//! They look the same to one request. But connections die together, as when a router restarts, and new ones then work.
//! So the first silence is blamed on the pool, which is emptied, and silence after that on the vendor.

use std::{collections::HashMap, sync::Mutex, time::Duration};

use tokio::time::Instant;

use super::pool::{PoolHandle, PoolKey};
use crate::lock;

/// Longer than a call waits by default, so that a vendor that hangs is not excused time after time.
const NEXT_EXCUSE_AFTER: Duration = Duration::from_secs(15 * 60);

/// When each origin's connections were last blamed.
#[derive(Default)]
pub struct Blames(Mutex<HashMap<PoolKey, Instant>>);

impl Blames {
    /// Whether the connections are to blame for the silence after a request that was sent then.
    pub fn cover(&self, key: &PoolKey, sent: Instant) -> bool {
        let mut blames = lock(&self.0);
        blames.retain(|_, blamed| blamed.elapsed() < NEXT_EXCUSE_AFTER);
        sent <= *blames.entry(key.clone()).or_insert_with(Instant::now)
    }
}

/// A request on a pooled connection that has had no response.
pub struct Unanswered {
    pub(super) pool: PoolHandle,
    pub(super) sent: Instant,
}

impl Unanswered {
    /// Gives up on it, and says whether the connection is the likely cause.
    pub fn blames_connection(self) -> bool {
        self.pool.blame(self.sent)
    }
}
