//! Gives freed memory back to the system. The allocator does so late and only while it is busy, and until then
//! adapters can't reuse it.

use std::time::Duration;

use mimalloc::sys::mi_option_purge_delay;
use tokio::{runtime::Handle, time::sleep};
use tolmach::MemoryBudget;

const INTERVAL: Duration = Duration::from_millis(100);
/// Less than this, or than a 32nd of a small budget, is not worth the page faults of getting it back.
const MIN_FREED_BYTES: u64 = 32 << 20;

/// Watches the budget for ever. Each runtime's thread has a heap of its own.
pub async fn watch(budget: MemoryBudget, runtimes: Vec<Handle>) {
    let usual_delay = mimalloc::option_get(mi_option_purge_delay);
    let mut peak = 0;
    loop {
        sleep(INTERVAL).await;
        let latest_peak = budget.take_peak();
        let is_short = latest_peak > budget.limit() / 2;
        mimalloc::option_set(mi_option_purge_delay, if is_short { 0 } else { usual_delay });

        peak = peak.max(latest_peak);
        let used = budget.used();
        if peak.saturating_sub(used) >= MIN_FREED_BYTES.min(budget.limit() / 32) {
            peak = used;
            for runtime in &runtimes {
                runtime.spawn(async { mimalloc::collect(true) });
            }
        }
    }
}
