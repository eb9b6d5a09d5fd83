//! What an admitted call holds until it ends.

use std::{fmt, mem, sync::Arc};

use tolmach_router::RatePermits;

use crate::{
    Charge,
    claim::{Claim, Measure, Scope},
    loads::EntryNumber,
    state::{Shared, State},
    today,
    usage::{Totals, count},
};

/// A call's place and reservation. If it is dropped and not settled, they are freed and no usage is recorded.
#[must_use]
pub struct Permit {
    key: Arc<str>,
    hold: Hold,
    provider_permits: Option<Arc<RatePermits>>,
}

/// A claim that was granted.
pub(crate) struct Hold {
    shared: Arc<Shared>,
    claim: Claim,
    entry: EntryNumber,
    stage: Stage,
}

#[derive(PartialEq)]
enum Stage {
    /// If no call comes of it, it counts against no rate.
    Granted,
    Used,
    Released,
}

impl Permit {
    pub(crate) fn new(key: Arc<str>, mut hold: Hold, provider_permits: Option<Arc<RatePermits>>) -> Self {
        hold.stage = Stage::Used;
        Self { key, hold, provider_permits }
    }

    /// What the call's providers granted in the same round trip, for `CallOptions::permits`.
    pub fn take_provider_permits(&mut self) -> Option<Arc<RatePermits>> {
        self.provider_permits.take()
    }

    /// Ends the call, and puts what its attempts used in place of the estimate. It does no I/O.
    pub fn settle<'a>(mut self, charges: impl IntoIterator<Item = Charge<'a>>) {
        let day = today();
        let shared = self.hold.shared.clone();
        // Under one lock, so that the spend counts before the reservation stops counting.
        let mut state = shared.lock();
        let is_alone = state.problem.is_some();
        let mut used = Totals::default();
        for charge in charges {
            state.ledger.record(day, &self.key, &charge, is_alone);
            used = used.plus(Totals::of(&charge));
        }
        state.loads.amend(&self.hold.claim.scope, self.hold.entry, 1, used.tokens());
        self.hold.release(&mut state);
    }
}

impl Hold {
    pub fn new(shared: Arc<Shared>, claim: Claim, entry: EntryNumber) -> Self {
        Self { shared, claim, entry, stage: Stage::Granted }
    }

    pub fn scope(&self) -> &Scope {
        &self.claim.scope
    }

    pub fn tokens(&self) -> u64 {
        self.claim.amount[Measure::MinuteTokens] as u64
    }

    /// Counts it as one request of so many tokens.
    pub fn charge(&mut self, tokens: u64) {
        self.stage = Stage::Used;
        self.shared.lock().loads.amend(&self.claim.scope, self.entry, 1, count(tokens));
    }

    fn release(&mut self, state: &mut State) {
        if mem::replace(&mut self.stage, Stage::Released) == Stage::Granted {
            state.loads.amend(&self.claim.scope, self.entry, 0, 0);
        }
        state.loads.release(&self.claim);
        // The client's next call may reach another replica at once.
        if self.shared.has_peers && self.claim.is_limited() {
            self.shared.wake.notify_one();
        }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        if self.stage != Stage::Released {
            let shared = self.shared.clone();
            self.release(&mut shared.lock());
        }
    }
}

impl fmt::Debug for Permit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Permit").field("key", &self.key).finish_non_exhaustive()
    }
}
