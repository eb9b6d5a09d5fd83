//! What one call holds, and the rule for whether it may hold more.
//!
//! A share has no fixed size. It may grow while enough stays free in proportion to what it holds, so one that is alone
//! gets most of the budget, and whoever holds the most is the first to be refused.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use super::MemoryShare;
use crate::{Error, ErrorCode, ErrorScope, Result};

/// The counters that threads share are touched only when a call passes a multiple of this.
const STEP_BYTES: u64 = 64 << 10;
/// A client or an adapter may hold this many times what stays free: 15/16 of what the others leave.
const SHARE_PER_FREE: u64 = 15;
/// The same for one client's other calls to one adapter: 3/4. So each of the two keeps room for calls with others.
const PAIR_PER_FREE: u64 = 3;
/// Up to this size, a request whose adapter is not yet known is taken to be for one that holds nothing.
const SMALL_BYTES: u64 = 1 << 20;
const RETRY_AFTER: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(super) struct Account {
    /// The adapter's share, or else the client's.
    share: MemoryShare,
    other: Other,
    held: AtomicU64,
}

#[derive(Debug)]
pub(super) enum Other {
    /// The share is a client's, and the call has no adapter yet.
    Unknown,
    /// The share is an adapter's, and this is its client's if it has one.
    Client(Option<MemoryShare>),
}

impl Account {
    pub fn new(share: MemoryShare, other: Other) -> Self {
        Self { share, other, held: 0.into() }
    }

    /// Adds bytes, and says whether that has taken more from the budget.
    pub fn add(&self, bytes: u64) -> bool {
        let before = self.held.fetch_add(bytes, Relaxed);
        let more = rounded(before + bytes) - rounded(before);
        if more > 0 {
            self.counters().for_each(|counter| _ = counter.fetch_add(more, Relaxed));
        }
        more > 0
    }

    pub fn remove(&self, bytes: u64) {
        let before = self.held.fetch_sub(bytes, Relaxed);
        let less = rounded(before) - rounded(before - bytes);
        if less > 0 {
            self.counters().for_each(|counter| _ = counter.fetch_sub(less, Relaxed));
        }
    }

    /// Whether the call may hold what it does and `more`.
    pub fn check(&self, more: u64) -> Result<()> {
        let budget = &self.share.0.budget;
        let limit = budget.limit();
        let used = budget.used() + more;
        let own = rounded(self.held.load(Relaxed)) + more;
        let share = self.share.0.used.load(Relaxed) + more;
        let other = match &self.other {
            Other::Client(Some(client)) => client.0.used.load(Relaxed) + more,
            Other::Unknown if own <= SMALL_BYTES => 0,
            Other::Unknown | Other::Client(None) => share,
        };
        let for_shares = share.max(other) / SHARE_PER_FREE;
        let for_pair = share.min(other).saturating_sub(own) / PAIR_PER_FREE;
        if used + for_shares.max(for_pair) > limit {
            return Err(refusal(own, limit));
        }
        if used > budget.0.peak.load(Relaxed) {
            budget.0.peak.fetch_max(used, Relaxed);
        }
        Ok(())
    }

    fn counters(&self) -> impl Iterator<Item = &AtomicU64> {
        let client = match &self.other {
            Other::Client(Some(client)) => Some(&client.0.used),
            _ => None,
        };
        [&self.share.0.budget.0.used, &self.share.0.used].into_iter().chain(client)
    }
}

fn rounded(bytes: u64) -> u64 {
    bytes.next_multiple_of(STEP_BYTES)
}

fn refusal(own: u64, limit: u64) -> Error {
    let mib = limit >> 20;
    let never_fits = own + own / SHARE_PER_FREE > limit;
    let message = if never_fits {
        format!("the call needs more memory than the host's budget of {mib} MiB has for one (`memory_mib`)")
    } else {
        format!("the host's memory budget of {mib} MiB has no room for the call at present (`memory_mib`)")
    };
    let mut error = Error::new(ErrorCode::Overloaded, message);
    error.scope = Some(ErrorScope::Call);
    error.is_final = never_fits;
    error.retry_after = (!never_fits).then_some(RETRY_AFTER);
    error
}
