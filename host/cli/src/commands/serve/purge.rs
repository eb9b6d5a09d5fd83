//! Gives freed memory back to the system. The allocator does so only while it is busy, and adapters can't reuse it.

use std::time::Duration;

use tokio::{runtime::Handle, time::sleep};
use tolmach::MemoryBudget;

const INTERVAL: Duration = Duration::from_millis(250);
/// Less than this, or than a 32nd of a small budget, is not worth the page faults of getting it back.
const MIN_FREED_BYTES: u64 = 32 << 20;

/// Watches the budget for ever. Each runtime's thread has a heap of its own.
pub async fn after_peaks(budget: MemoryBudget, runtimes: Vec<Handle>) {
    let mut peak = 0;
    loop {
        sleep(INTERVAL).await;
        peak = budget.take_peak().max(peak);
        let used = budget.used();
        if peak.saturating_sub(used) >= MIN_FREED_BYTES.min(budget.limit() / 32) {
            peak = used;
            for runtime in &runtimes {
                runtime.spawn(async { mimalloc::collect(true) });
            }
        }
    }
}
