//! Bounds what an adapter passes at once. A list can name one string a million times, and each is copied.
#![expect(unsafe_code, reason = "only the allocator sees a result before it is whole")]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

/// As in the host.
const MAX_PASSED_BYTES: usize = 64 << 20;

static ROOM: AtomicUsize = AtomicUsize::new(usize::MAX);
static HAS_OVERFLOWED: AtomicBool = AtomicBool::new(false);

#[global_allocator]
static HEAP: Heap = Heap;

struct Heap;

/// Calls the adapter. If its result is too large, the instance traps.
pub fn bounded<T>(call: impl FnOnce() -> T) -> T {
    ROOM.store(MAX_PASSED_BYTES, Relaxed);
    let result = call();
    ROOM.store(usize::MAX, Relaxed);
    result
}

pub fn has_overflowed() -> bool {
    HAS_OVERFLOWED.load(Relaxed)
}

/// A component can't call out while it is given a result, so all that is left is to trap.
fn overflow() -> ! {
    HAS_OVERFLOWED.store(true, Relaxed);
    std::process::abort()
}

fn take(bytes: usize) {
    match ROOM.load(Relaxed) {
        usize::MAX => {}
        room => ROOM.store(room.checked_sub(bytes).unwrap_or_else(|| overflow()), Relaxed),
    }
}

// SAFETY: each method passes its arguments to the system's allocator unchanged, or does not return.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        take(layout.size());
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        take(size.saturating_sub(layout.size()));
        // SAFETY: the caller's promises are the same.
        unsafe { System.realloc(old, layout, size) }
    }

    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(old, layout) }
    }
}
