//! Holds what the adapter's meter reports to the call's budget and deadline.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

use tolmach_core::{Error, ErrorCode};
use tolmach_policy::Budget;

use crate::{
    Guard,
    bindings::exports::tolmach::edge::meter::{Guest, StopReason},
    call::{self, Call},
    heap,
};

/// How long an adapter that never waits may keep the thread from other calls, and from an abort.
const MAX_BUSY: Duration = Duration::from_millis(50);
/// The same in fuel, since a deployed Worker's clock stands still until it waits.
const MAX_BUSY_FUEL: u64 = 500_000_000;
/// So an adapter has four reports in which to return after its verdict.
const CALLS_IN_A_REPORT: u32 = 16;
/// What it may keep in the guard besides bodies. An honest request takes a few KiB.
const MAX_HELD_BYTES: u64 = 32 << 20;

/// Memories never shrink, so this outlasts a call where the instance does.
static GROWN_BYTES: AtomicU64 = AtomicU64::new(0);

/// What the adapter has used in one call.
#[derive(Default)]
pub struct Usage {
    fuel: u64,
    /// The time and the fuel at the first report since the last wait.
    busy_since: Option<(Instant, u64)>,
    largest_chunk_bytes: u64,
}

impl Usage {
    pub fn note_wait(&mut self) {
        self.busy_since = None;
    }

    /// The runtime chooses a chunk's size, so the adapter is not to blame for it.
    pub fn note_chunk(&mut self, bytes: usize) {
        self.largest_chunk_bytes = self.largest_chunk_bytes.max(bytes as u64);
    }

    fn has_had_its_turn(&mut self) -> bool {
        let now = Instant::now();
        let (since, fuel) = *self.busy_since.get_or_insert((now, self.fuel));
        now - since > MAX_BUSY || self.fuel - fuel > MAX_BUSY_FUEL
    }
}

impl Guest for Guard {
    fn report(fuel: u64, grown: i64, initial: u64) -> u64 {
        GROWN_BYTES.store(GROWN_BYTES.load(Relaxed).saturating_add_signed(grown), Relaxed);
        let memory_bytes = GROWN_BYTES.load(Relaxed).saturating_add(initial);
        call::with(|call| {
            call.usage.fuel = call.usage.fuel.saturating_add(fuel);
            if let Some(error) = excess(call, memory_bytes) {
                call.stop(error);
            }
            if call.usage.has_had_its_turn() {
                call.wait(&[], Duration::ZERO);
            }
            call.enforce_deadline_after(CALLS_IN_A_REPORT);
            call.budget.memory - memory_bytes
        })
    }

    fn stop(reason: StopReason) {
        let cause = match reason {
            StopReason::Unreachable => "wasm `unreachable` instruction executed",
            StopReason::StackOverflow => "call stack exhausted",
        };
        call::stop(Error::new(ErrorCode::AdapterCrashed, format!("the adapter crashed: {cause}")))
    }
}

fn excess(Call { budget, gate, usage, .. }: &Call, memory_bytes: u64) -> Option<Error> {
    // A growing buffer doubles, and a chunk is copied as it is scrubbed.
    let body_bytes = 2 * gate.sent_bytes() + 3 * usage.largest_chunk_bytes;
    if usage.fuel > budget.fuel_after(gate.received_bytes()) {
        Some(Budget::fuel_exhausted())
    } else if memory_bytes > budget.memory {
        Some(budget.memory_exceeded())
    } else if heap::held_bytes() > MAX_HELD_BYTES + body_bytes {
        Some(Budget::too_many_resources())
    } else {
        None
    }
}
