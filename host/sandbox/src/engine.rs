//! How wasmtime is set up.

use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, WasmFeatures};

/// The most core instances, memories and tables in one adapter. Python's runtime has about thirty instances.
pub const MAX_INSTANCES: u32 = 128;
pub const MAX_MEMORIES: u32 = 16;
pub const MAX_TABLES: u32 = 32;
/// A Rust adapter has two tables, and Python's runtime three.
pub const TABLES_PER_SLOT: u32 = 3;

/// An engine that can run `pool` calls at once from memory that it keeps mapped, or maps memory for each call.
///
/// The compiled code is the same either way.
pub fn engine(pool: Option<u32>) -> wasmtime::Result<Engine> {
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
        .concurrency_support(false);
    if let Some(slots) = pool {
        config.allocation_strategy(pooling(slots));
    }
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
