//! How much memory a host may use.

use std::sync::LazyLock;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, get_current_pid};
use tolmach_core::MemoryBudget;

/// The lesser of 4 GiB and half of what there is.
pub(super) fn default_budget() -> MemoryBudget {
    MemoryBudget::new(MemoryBudget::DEFAULT_BYTES.min(machine_bytes() / 2))
}

/// The machine's memory, or its container's or service's if that is less.
pub(super) fn machine_bytes() -> u64 {
    static BYTES: LazyLock<u64> = LazyLock::new(|| {
        let mut system = System::new();
        system.refresh_memory();
        let own = get_current_pid().ok().filter(|_| cfg!(target_os = "linux")).and_then(|pid| {
            let nothing = ProcessRefreshKind::nothing().without_tasks();
            system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
            system.process(pid)?.cgroup_limits()
        });
        let cgroups = own.into_iter().chain(system.cgroup_limits()).map(|limits| limits.total_memory);
        // A system that doesn't tell gives 0.
        let known = cgroups.chain([system.total_memory()]).filter(|bytes| *bytes > 0);
        known.min().unwrap_or(2 * MemoryBudget::DEFAULT_BYTES)
    });
    *BYTES
}
