//! How the compile helper holds itself to its limits. That on the processor ends a child whose parent was killed.

use std::io;

#[cfg(target_os = "linux")]
pub fn confine_self(max_bytes: u64, max_cpu_seconds: u64) -> io::Result<()> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    for (resource, limit) in [(Resource::Data, max_bytes), (Resource::Cpu, max_cpu_seconds), (Resource::Core, 0)] {
        let limit = Some(getrlimit(resource).current.map_or(limit, |inherited| inherited.min(limit)));
        setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
    }
    Ok(())
}

/// macOS refuses a limit on memory and Windows has no `setrlimit`, so a thread keeps watch.
#[cfg(not(target_os = "linux"))]
pub fn confine_self(max_bytes: u64, max_cpu_seconds: u64) -> io::Result<()> {
    use std::{process, thread, time::Duration};

    use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, get_current_pid};

    const INTERVAL: Duration = Duration::from_millis(20);

    let id = get_current_pid().map_err(io::Error::other)?;
    let facts = ProcessRefreshKind::nothing().with_memory().with_cpu();
    let mut system = System::new();
    let mut is_within_limits = move || {
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, facts);
        let own = system.process(id);
        own.is_some_and(|own| own.memory() <= max_bytes && own.accumulated_cpu_time() / 1000 < max_cpu_seconds)
    };
    let watch = move || {
        while is_within_limits() {
            thread::sleep(INTERVAL);
        }
        process::exit(super::helper::GAVE_UP)
    };
    thread::Builder::new().spawn(watch).map(drop)
}
