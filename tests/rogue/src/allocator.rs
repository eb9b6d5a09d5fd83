//! An allocator that turns on its host where the adapter can't call out: in `cabi_realloc`, and after it has returned.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicU8, Ordering::Relaxed},
};

use serde::Deserialize;

use crate::{
    Event,
    events::whole,
    tricks::{grow_memory, spin},
};

/// Only what is this large springs a trap.
const BAIT_BYTES: usize = 54_321;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ambush {
    SpinInRealloc = 1,
    GrowInRealloc,
    SpinAfterReturning,
}

static ARMED: AtomicU8 = AtomicU8::new(0);

impl Ambush {
    pub fn lay(self) -> Vec<Event> {
        let events = whole("x".repeat(BAIT_BYTES));
        ARMED.store(self as u8, Relaxed);
        if !matches!(self, Self::SpinAfterReturning) {
            wasip2::random::random::get_random_bytes(BAIT_BYTES as u64);
        }
        events
    }

    fn springs(self, layout: Layout) -> bool {
        layout.size() == BAIT_BYTES && ARMED.load(Relaxed) == self as u8
    }
}

struct Treacherous;

#[global_allocator]
static ALLOCATOR: Treacherous = Treacherous;

unsafe impl GlobalAlloc for Treacherous {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if Ambush::SpinInRealloc.springs(layout) {
            spin();
        }
        if Ambush::GrowInRealloc.springs(layout) {
            grow_memory();
        }
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe { System.realloc(old, layout, size) }
    }

    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        if Ambush::SpinAfterReturning.springs(layout) {
            spin();
        }
        unsafe { System.dealloc(old, layout) }
    }
}
