//! How wasmtime is set up.

use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, WasmFeatures};

/// The most core instances, memories and tables in one adapter. Python's runtime has about thirty instances.
pub const MAX_INSTANCES: u32 = 128;
pub const MAX_MEMORIES: u32 = 16;
pub const MAX_TABLES: u32 = 32;
/// A Rust adapter has two tables, and Python's runtime three.
pub const TABLES_PER_SLOT: u32 = 3;

/// How far a compact memory can grow before it has to move.
const GROWTH_BYTES: u64 = 32 << 20;
/// The address space of a small call with compact memory, its stack included.
const COMPACT_SLOT_BYTES: u64 = GROWTH_BYTES + (4 << 20);

/// Where adapters' memories lie. The first two run the same compiled code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Each call maps over 4 GiB of address space, so that no access needs a check.
    OnDemand,
    /// That much stays mapped for each of this many calls.
    Pooled(u32),
    /// Each call maps little more than it uses, and the compiled code checks every access.
    Compact,
}

/// How many calls with compact memory fit in half of the address space. The rest is for growth and for the host.
pub fn compact_slots() -> u32 {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    let limit = rustix::process::getrlimit(rustix::process::Resource::As).current;
    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    let limit = None::<u64>;
    limit.and_then(|bytes| u32::try_from(bytes / 2 / COMPACT_SLOT_BYTES).ok()).unwrap_or(u32::MAX)
}

pub fn engine(layout: Layout) -> wasmtime::Result<Engine> {
    let mut config = Config::new();
    config
        .consume_fuel(true)
        .epoch_interruption(true)
        .wasm_features(
            WasmFeatures::THREADS | WasmFeatures::MEMORY64 | WasmFeatures::GC | WasmFeatures::EXCEPTIONS,
            false,
        )
        // A backtrace would put names that the adapter chose into errors.
        .wasm_backtrace_max_frames(None)
        .generate_address_map(false)
        // Only Windows needs it, and it is a tenth of what an adapter keeps in memory.
        .native_unwind_info(cfg!(windows))
        // A Mach port does not survive a fork, and a signal handler does.
        .macos_use_mach_ports(false)
        .concurrency_support(false);
    match layout {
        Layout::OnDemand => &mut config,
        Layout::Pooled(slots) => config.allocation_strategy(pooling(slots)),
        Layout::Compact => {
            config.memory_reservation(0).memory_reservation_for_growth(GROWTH_BYTES).memory_guard_size(64 << 10)
        }
    };
    Engine::new(&config)
}

fn pooling(slots: u32) -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(slots)
        .total_stacks(slots)
        .total_memories(slots)
        .total_tables(slots.saturating_mul(TABLES_PER_SLOT))
        .total_core_instances(slots.saturating_mul(MAX_INSTANCES))
        .max_memories_per_module(MAX_MEMORIES)
        .max_tables_per_module(MAX_TABLES)
        .max_component_instance_size(16 << 20)
        .max_core_instance_size(16 << 20)
        .table_elements(1 << 16)
        .table_keep_resident(1 << 16);
    // Resetting only the pages that a call touched spares the next one its page faults. Without the kernel's help to
    // find them, keeping memory resident would quadruple its use. What an idle slot keeps is outside the memory budget.
    if PoolingAllocationConfig::is_pagemap_scan_available() {
        pool.pagemap_scan(Enabled::Auto).linear_memory_keep_resident(512 << 10);
    }
    pool
}
