//! Shares the sandbox's slots between adapters.
//!
//! An adapter must leave as many slots free as it holds, or else an eighth of them all. So one adapter may fill seven
//! eighths, a second half of the rest, and so on, and the next to come finds room.

use std::sync::{
    Arc, Mutex, PoisonError,
    atomic::{AtomicU32, Ordering},
};

use tokio::sync::{Mutex as AsyncMutex, Notify};

/// How many instances a sandbox has room for.
pub struct Slots {
    free: Mutex<u32>,
    count: u32,
    reserve: u32,
    released: Notify,
}

/// What one adapter holds of them.
pub struct SlotShare {
    slots: Arc<Slots>,
    per_call: u32,
    /// Changes only under the lock on `free`.
    held: AtomicU32,
    /// The call that holds this is the adapter's next to get a slot.
    queue: AsyncMutex<()>,
}

/// Room for one call's instance.
pub struct Slot(Arc<SlotShare>);

impl Slots {
    pub fn new(count: u32) -> Arc<Self> {
        Arc::new(Self { free: Mutex::new(count), count, reserve: count.div_ceil(8), released: Notify::new() })
    }

    /// The most that one adapter can hold.
    pub fn largest_share(&self) -> u32 {
        self.count - self.reserve
    }

    pub fn share(self: &Arc<Self>, per_call: u32) -> Arc<SlotShare> {
        Arc::new(SlotShare { slots: self.clone(), per_call, held: AtomicU32::new(0), queue: AsyncMutex::new(()) })
    }
}

impl SlotShare {
    pub async fn acquire(self: &Arc<Self>) -> Slot {
        let is_next = self.queue.try_lock().is_ok();
        if is_next && let Some(slot) = self.try_acquire() {
            return slot;
        }
        let _next = self.queue.lock().await;
        loop {
            let released = self.slots.released.notified();
            if let Some(slot) = self.try_acquire() {
                return slot;
            }
            released.await;
        }
    }

    fn try_acquire(self: &Arc<Self>) -> Option<Slot> {
        let mut free = self.slots.free.lock().unwrap_or_else(PoisonError::into_inner);
        let must_leave = self.held.load(Ordering::Relaxed).min(self.slots.reserve);
        *free = free.checked_sub(self.per_call).filter(|left| *left >= must_leave)?;
        self.held.fetch_add(self.per_call, Ordering::Relaxed);
        Some(Slot(self.clone()))
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let SlotShare { slots, per_call, held, .. } = &*self.0;
        let mut free = slots.free.lock().unwrap_or_else(PoisonError::into_inner);
        *free += per_call;
        held.fetch_sub(*per_call, Ordering::Relaxed);
        drop(free);
        slots.released.notify_waiters();
    }
}
