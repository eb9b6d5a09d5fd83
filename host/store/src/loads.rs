//! What this process has in use for each key and provider: its open calls, their reservations, and the last minute.

use std::{
    collections::{HashMap, VecDeque},
    mem,
    time::Duration,
};

use foldhash::fast::RandomState;
use tokio::time::Instant;

use crate::claim::{Claim, Load, MAX_AMOUNT, Measure, Scope};

pub(crate) const MINUTE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Loads {
    scopes: HashMap<Scope, Traffic, RandomState>,
    /// Those whose load the database may not know.
    changed: Vec<Scope>,
}

/// A log and not a token bucket, which would let twice the limit into one minute.
#[derive(Default)]
struct Traffic {
    load: Load,
    /// Oldest first.
    log: VecDeque<Entry>,
    /// How many entries have left the log.
    expired: u64,
    is_changed: bool,
}

#[derive(Clone, Copy)]
struct Entry {
    expires: Instant,
    requests: i64,
    tokens: i64,
}

/// The number of a call's entry in its scope's log, counted from the first that was ever logged.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EntryNumber(Option<u64>);

/// A scope's load, as other replicas are told of it.
pub(crate) struct Report {
    pub scope: Scope,
    pub load: Load,
    /// When the oldest request of the last minute stops counting.
    pub frees_in: Duration,
}

impl Loads {
    pub fn current(&mut self, scope: &Scope, now: Instant) -> Load {
        self.change(scope, |traffic| {
            traffic.expire(now);
            traffic.load
        })
    }

    pub fn add(&mut self, claim: &Claim, now: Instant) -> EntryNumber {
        let requests = claim.amount[Measure::MinuteRequests];
        self.change(&claim.scope, |traffic| {
            for measure in Measure::ALL {
                traffic.load[measure] += claim.amount[measure];
            }
            let number = (requests > 0).then(|| {
                let tokens = claim.amount[Measure::MinuteTokens];
                traffic.log.push_back(Entry { expires: now + MINUTE, requests, tokens });
                traffic.expired + traffic.log.len() as u64 - 1
            });
            EntryNumber(number)
        })
    }

    /// Changes what a call counts as for the rest of its minute.
    pub fn amend(&mut self, scope: &Scope, number: EntryNumber, requests: i64, tokens: i64) {
        let EntryNumber(Some(number)) = number else { return };
        let tokens = tokens.min(MAX_AMOUNT);
        self.change(scope, |traffic| {
            let place = number.checked_sub(traffic.expired);
            if let Some(entry) = place.and_then(|place| traffic.log.get_mut(place as usize)) {
                traffic.load[Measure::MinuteRequests] += requests - mem::replace(&mut entry.requests, requests);
                traffic.load[Measure::MinuteTokens] += tokens - mem::replace(&mut entry.tokens, tokens);
            }
        });
    }

    /// Frees a call's place and reservation.
    pub fn release(&mut self, claim: &Claim) {
        self.change(&claim.scope, |traffic| {
            for measure in [Measure::BudgetNanos, Measure::BudgetTokens, Measure::Open] {
                traffic.load[measure] -= claim.amount[measure];
            }
        });
    }

    /// How long until so much of a minute's measure has expired here.
    pub fn time_to_free(&self, scope: &Scope, measure: Measure, amount: i64, now: Instant) -> Duration {
        self.scopes.get(scope).map_or(MINUTE, |traffic| traffic.time_to_free(measure, amount, now))
    }

    /// Lets old entries expire, and forgets idle scopes.
    pub fn sweep(&mut self, now: Instant) {
        self.scopes.retain(|scope, traffic| {
            if traffic.expire(now) && !mem::replace(&mut traffic.is_changed, true) {
                self.changed.push(scope.clone());
            }
            traffic.is_changed || traffic.load[Measure::Open] > 0 || !traffic.log.is_empty()
        });
    }

    pub fn take_changed(&mut self, now: Instant) -> Vec<Report> {
        let reports = self.changed.drain(..).filter_map(|scope| {
            let traffic = self.scopes.get_mut(&scope)?;
            traffic.is_changed = false;
            let frees_in = traffic.time_to_free(Measure::MinuteRequests, 1, now);
            Some(Report { scope, load: traffic.load, frees_in })
        });
        reports.collect()
    }

    /// Has a scope reported again, even if nothing is in use.
    pub fn touch(&mut self, scope: &Scope) {
        self.change(scope, |_| ());
    }

    pub fn touch_all(&mut self) {
        self.scopes.values_mut().for_each(|traffic| traffic.is_changed = true);
        self.changed = self.scopes.keys().cloned().collect();
    }

    fn change<T>(&mut self, scope: &Scope, change: impl FnOnce(&mut Traffic) -> T) -> T {
        let traffic = self.scopes.entry(scope.clone()).or_default();
        if !mem::replace(&mut traffic.is_changed, true) {
            self.changed.push(scope.clone());
        }
        change(traffic)
    }
}

impl Traffic {
    /// Says whether any entry expired.
    fn expire(&mut self, now: Instant) -> bool {
        let before = self.expired;
        while let Some(entry) = self.log.pop_front_if(|entry| entry.expires <= now) {
            self.load[Measure::MinuteRequests] -= entry.requests;
            self.load[Measure::MinuteTokens] -= entry.tokens;
            self.expired += 1;
        }
        self.expired > before
    }

    fn time_to_free(&self, measure: Measure, mut amount: i64, now: Instant) -> Duration {
        if self.load[measure] < amount {
            return MINUTE;
        }
        let last = self.log.iter().find(|entry| {
            amount -= if measure == Measure::MinuteRequests { entry.requests } else { entry.tokens };
            amount <= 0
        });
        last.map_or(MINUTE, |entry| entry.expires - now)
    }
}
