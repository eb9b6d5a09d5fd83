//! `wasi:io/poll` and the monotonic clock. Every wait of the adapter's is this one, so the call's deadlines bound it.

use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

use tolmach_policy::Budget;

use crate::{
    Guard,
    bindings::exports::wasi::{
        clocks::monotonic_clock,
        io::poll::{self, Pollable, PollableBorrow},
    },
    call::{self, Call},
    exchange::Shared,
};

/// As in the host.
const MAX_POLLED: usize = 4096;

static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

pub enum Awaited {
    Nothing,
    /// Counted from the epoch.
    Time(Duration),
    Head(Shared),
    Body(Shared),
}

impl Awaited {
    fn is_ready(&self) -> bool {
        match self {
            Self::Nothing => true,
            Self::Time(when) => EPOCH.elapsed() >= *when,
            Self::Head(exchange) => exchange.borrow_mut().head().is_some(),
            Self::Body(exchange) => exchange.borrow_mut().is_readable(),
        }
    }

    /// When it becomes ready even if nothing arrives.
    fn due_in(&self) -> Option<Duration> {
        match self {
            Self::Time(when) => Some(when.saturating_sub(EPOCH.elapsed())),
            Self::Head(exchange) => Some(exchange.borrow().error_due?.saturating_duration_since(Instant::now())),
            Self::Nothing | Self::Body(_) => None,
        }
    }

    fn exchange(&self) -> Option<u32> {
        if let Self::Head(exchange) | Self::Body(exchange) = self { exchange.borrow().number } else { None }
    }
}

/// Gives the places of those that are ready. After the verdict that is all of them.
pub fn wait(awaited: &[&Awaited]) -> Vec<u32> {
    loop {
        let over = call::with(|call| {
            call.enforce_deadline();
            call.gate.verdict().is_some()
        });
        let ready: Vec<_> = (0..).zip(awaited).filter(|(_, it)| it.is_ready() || over).map(|(at, _)| at).collect();
        if !ready.is_empty() {
            return ready;
        }
        let time = awaited.iter().filter_map(|it| it.due_in()).fold(call::with(Call::time_left), Duration::min);
        let exchanges: Vec<_> = awaited.iter().filter_map(|it| it.exchange()).collect();
        call::with(|call| call.wait(&exchanges, time));
    }
}

impl poll::Guest for Guard {
    type Pollable = Awaited;

    fn poll(pollables: Vec<PollableBorrow<'_>>) -> Vec<u32> {
        if pollables.len() > MAX_POLLED {
            call::stop(Budget::too_many_resources());
        }
        wait(&pollables.iter().map(PollableBorrow::get).collect::<Vec<_>>())
    }
}

impl poll::GuestPollable for Awaited {
    /// JavaScript makes progress only during a wait, so asking in a loop has to be one.
    fn ready(&self) -> bool {
        let moment = Self::Time(EPOCH.elapsed() + Duration::from_micros(100));
        wait(&[self, &moment]).contains(&0)
    }

    fn block(&self) {
        wait(&[self]);
    }
}

impl monotonic_clock::Guest for Guard {
    fn now() -> u64 {
        EPOCH.elapsed().as_nanos().try_into().unwrap_or(u64::MAX)
    }

    fn resolution() -> u64 {
        1_000_000
    }

    fn subscribe_instant(when: u64) -> Pollable {
        Pollable::new(Awaited::Time(Duration::from_nanos(when)))
    }

    fn subscribe_duration(time: u64) -> Pollable {
        Pollable::new(Awaited::Time(EPOCH.elapsed() + Duration::from_nanos(time)))
    }
}
