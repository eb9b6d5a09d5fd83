//! Counts the guard's own memory, which an adapter can fill with headers, bodies and handles.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    ptr,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

/// Each resource is an allocation. At this price the meter ends a hoarder before wasmtime traps it at 100,000 handles.
const OVERHEAD_BYTES: usize = 512;
/// The meter ends a hoarder well before this. But a single argument is copied in before any of our code can look at it.
const MAX_BYTES_BESIDE_UPLOADS: usize = 128 << 20;

#[global_allocator]
static HEAP: Counted = Counted { held: AtomicUsize::new(0), max: AtomicUsize::new(MAX_BYTES_BESIDE_UPLOADS) };

pub fn held_bytes() -> u64 {
    HEAP.held.load(Relaxed) as u64
}

/// A body's buffer doubles as it grows.
pub fn allow_uploads(bytes: u64) {
    let bytes = usize::try_from(bytes).unwrap_or(usize::MAX);
    HEAP.max.store(bytes.saturating_mul(2).saturating_add(MAX_BYTES_BESIDE_UPLOADS), Relaxed);
}

struct Counted {
    held: AtomicUsize,
    max: AtomicUsize,
}

impl Counted {
    /// An allocation that fails ends the instance, so none is ever taken back.
    fn take(&self, bytes: usize) -> bool {
        let held = self.held.load(Relaxed).saturating_add(bytes);
        self.held.store(held, Relaxed);
        held <= self.max.load(Relaxed)
    }
}

#[expect(unsafe_code, reason = "an allocator has no safe interface")]
// SAFETY: each request is refused, or passed on as it is.
unsafe impl GlobalAlloc for Counted {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if !self.take(layout.size() + OVERHEAD_BYTES) {
            return ptr::null_mut();
        }
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        self.held.fetch_sub(layout.size(), Relaxed);
        if !self.take(size) {
            return ptr::null_mut();
        }
        // SAFETY: as above.
        unsafe { System.realloc(old, layout, size) }
    }

    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        self.held.fetch_sub(layout.size() + OVERHEAD_BYTES, Relaxed);
        // SAFETY: as above.
        unsafe { System.dealloc(old, layout) }
    }
}
