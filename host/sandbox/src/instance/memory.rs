//! Caps the sum of an instance's memories and tables, and reserves it. wasmtime's own limiter caps each one alone.

use tolmach_core::{Reservation, Result};
use wasmtime::ResourceLimiter;

use crate::engine::{MAX_INSTANCES, MAX_MEMORIES, MAX_TABLES};

/// What any open call takes: its task, its store, its connection and the pages that starting touches.
const CALL_BYTES: u64 = 160 << 10;
/// What an instance can fill outside its memories: its native stack, and the buffers of one request's body.
const HOST_SIDE_BYTES: u64 = 1 << 20;

pub struct MemoryCap {
    max_bytes: u64,
    /// Also the peak, since memories and tables never shrink.
    pub used: u64,
    uncounted: u64,
    reservation: Reservation,
}

/// A trap, so that the call ends for the true reason and not for whatever the adapter's allocator makes of a refusal.
#[derive(Debug, thiserror::Error)]
#[error("out of memory")]
pub struct MemoryExceeded;

impl MemoryCap {
    pub fn new(max_bytes: u64, reservation: Reservation) -> Self {
        Self { max_bytes, used: 0, uncounted: 0, reservation }
    }

    /// Reserves what an instance takes before it has any memory.
    pub fn start(&mut self, uncounted: u64) -> Result<()> {
        self.uncounted = uncounted;
        self.reserve(0)
    }

    fn reserve(&mut self, used: u64) -> Result<()> {
        self.reservation.grow_to(CALL_BYTES + (HOST_SIDE_BYTES + used).saturating_sub(self.uncounted))
    }

    fn grow(&mut self, current: usize, desired: usize, maximum: Option<usize>, unit: usize) -> wasmtime::Result<bool> {
        let used = self.used.saturating_add(desired.saturating_sub(current).saturating_mul(unit) as u64);
        if used > self.max_bytes {
            return Err(MemoryExceeded.into());
        }
        let fits = maximum.is_none_or(|maximum| desired <= maximum);
        if fits {
            self.reserve(used)?;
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
