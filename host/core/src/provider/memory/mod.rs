//! One budget for the memory that calls take.
//!
//! Each client key and each adapter has a [`MemoryShare`] of the [`MemoryBudget`], and a call draws on its two shares
//! through [`Reservation`]s. Nothing waits for memory while it holds some, so there is no deadlock: a reservation
//! grows or is refused at once.

mod account;
mod reservation;

use std::{
    collections::HashMap,
    fmt,
    sync::{
        Arc, Mutex, PoisonError, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

pub use reservation::Reservation;

/// The memory that all calls may take together. Clones share it. The default is 4 GiB.
#[derive(Clone)]
pub struct MemoryBudget(Arc<Budget>);

struct Budget {
    default_limit: u64,
    limit: AtomicU64,
    used: AtomicU64,
    peak: AtomicU64,
    shares: Mutex<HashMap<String, Weak<Share>>>,
}

/// What one client or one adapter holds of a [`MemoryBudget`]. It can never be all of it. Clones share it.
#[derive(Clone, Debug)]
pub struct MemoryShare(Arc<Share>);

#[derive(Debug)]
struct Share {
    budget: MemoryBudget,
    used: AtomicU64,
}

impl MemoryBudget {
    /// The largest budget that is chosen by default, in bytes.
    pub const DEFAULT_BYTES: u64 = 4 << 30;

    /// A budget of this many bytes.
    pub fn new(bytes: u64) -> Self {
        Self(Arc::new(Budget {
            default_limit: bytes,
            limit: bytes.into(),
            used: 0.into(),
            peak: 0.into(),
            shares: Mutex::default(),
        }))
    }

    /// Its size in bytes.
    pub fn limit(&self) -> u64 {
        self.0.limit.load(Relaxed)
    }

    /// Changes its size, or with `None` restores the one that it was made with. What is reserved stays so.
    pub fn set_limit(&self, bytes: Option<u64>) {
        self.0.limit.store(bytes.unwrap_or(self.0.default_limit), Relaxed);
    }

    /// How many bytes are reserved.
    pub fn used(&self) -> u64 {
        self.0.used.load(Relaxed)
    }

    /// The most that was reserved since this was last asked.
    pub fn take_peak(&self) -> u64 {
        self.0.peak.swap(self.used(), Relaxed)
    }

    /// The share of the client with this name, for [`CallOptions::memory`](crate::CallOptions::memory).
    pub fn client_share(&self, name: &str) -> MemoryShare {
        self.share(format!("client/{name}"))
    }

    /// The share of the adapter with this digest.
    pub fn adapter_share(&self, digest: impl fmt::Display) -> MemoryShare {
        self.share(format!("adapter/{digest}"))
    }

    /// A name keeps its share for as long as that is in use, so a reload gives nobody a second one.
    fn share(&self, name: String) -> MemoryShare {
        let mut shares = self.0.shares.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(share) = shares.get(&name).and_then(Weak::upgrade) {
            return MemoryShare(share);
        }
        if shares.len() == shares.capacity() {
            shares.retain(|_, share| share.strong_count() > 0);
        }
        let share = Arc::new(Share { budget: self.clone(), used: 0.into() });
        shares.insert(name, Arc::downgrade(&share));
        MemoryShare(share)
    }
}

impl Default for MemoryBudget {
    fn default() -> Self {
        Self::new(Self::DEFAULT_BYTES)
    }
}

impl fmt::Debug for MemoryBudget {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("MemoryBudget").field("limit", &self.limit()).field("used", &self.used()).finish()
    }
}
