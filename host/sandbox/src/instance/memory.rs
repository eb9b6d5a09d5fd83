//! Caps the sum of an instance's memories and tables. wasmtime's own limiter caps each one alone.

use wasmtime::ResourceLimiter;

use crate::engine::{MAX_INSTANCES, MAX_MEMORIES, MAX_TABLES};

pub struct MemoryCap {
    pub max_bytes: u64,
    /// Also the peak, since memories and tables never shrink.
    pub used: u64,
}

/// A trap, so that the call ends for the true reason and not for whatever the adapter's allocator makes of a refusal.
#[derive(Debug, thiserror::Error)]
#[error("out of memory")]
pub struct MemoryExceeded;

impl MemoryCap {
    fn grow(&mut self, current: usize, desired: usize, maximum: Option<usize>, unit: usize) -> wasmtime::Result<bool> {
        let used = self.used.saturating_add(desired.saturating_sub(current).saturating_mul(unit) as u64);
        if used > self.max_bytes {
            return Err(MemoryExceeded.into());
        }
        let fits = maximum.is_none_or(|maximum| desired <= maximum);
        if fits {
            self.used = used;
        }
        Ok(fits)
    }
}

impl ResourceLimiter for MemoryCap {
    fn memory_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        self.grow(current, desired, maximum, 1)
    }

    fn table_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        self.grow(current, desired, maximum, size_of::<usize>())
    }

    fn instances(&self) -> usize {
        MAX_INSTANCES as usize
    }

    fn tables(&self) -> usize {
        MAX_TABLES as usize
    }

    fn memories(&self) -> usize {
        MAX_MEMORIES as usize
    }
}
