//! The host's memory, counted for each thread so that tests can run side by side.
#![expect(unsafe_code, reason = "an allocator can't be written without it")]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

pub const MIB: isize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Heap {
    pub live: isize,
    pub peak: isize,
    /// All that was ever allocated, which stands in for the work of copying.
    pub total: isize,
}

thread_local! {
    static HEAP: Cell<Heap> = const { Cell::new(Heap { live: 0, peak: 0, total: 0 }) };
}

/// What a future allocates. On a one-thread runtime that includes the tasks that it starts.
pub async fn measure<T>(work: impl Future<Output = T>) -> (T, Heap) {
    HEAP.set(Heap { live: 0, peak: 0, total: 0 });
    (work.await, HEAP.get())
}

fn count(change: isize) {
    let Heap { live, peak, total } = HEAP.get();
    HEAP.set(Heap { live: live + change, peak: peak.max(live + change), total: total + change.max(0) });
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system's allocator unchanged, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promises are the system allocator's.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        // SAFETY: as above.
        unsafe { System.realloc(pointer, layout, size) }
    }
}
