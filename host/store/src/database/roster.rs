//! Which replicas share a Valkey, and whether they are all back after an outage.

use std::collections::BTreeMap;

/// A replica that is silent for this long is taken for dead, and its reservations are freed.
pub(super) const LEASE_MS: i64 = 10_000;

/// Times are by Valkey's clock, so the replicas' own clocks need not agree.
#[derive(Default)]
pub(super) struct Roster {
    /// The others that were alive when all were last in touch.
    known: Vec<String>,
    phase: Phase,
}

#[derive(Clone, Copy, Default)]
enum Phase {
    #[default]
    InTouch,
    CutOff,
    BackSince(i64),
}

impl Roster {
    pub fn cut_off(&mut self) {
        self.phase = Phase::CutOff;
    }

    /// Takes note of when each other replica last wrote, and counts the living, with this one.
    ///
    /// After an outage there is no count until each has written again or is taken for dead. Until then Valkey doesn't
    /// know what they have spent, and would hand it out a second time.
    pub fn update(&mut self, last_writes: BTreeMap<String, i64>, now: i64) -> Option<i64> {
        if let Phase::CutOff = self.phase {
            self.phase = Phase::BackSince(now);
        }
        if let Phase::BackSince(since) = self.phase
            && (since..since + LEASE_MS).contains(&now)
            && self.known.iter().any(|replica| last_writes.get(replica).is_none_or(|&written| written <= since))
        {
            return None;
        }
        self.phase = Phase::InTouch;
        let living = last_writes.into_iter().filter(|(_, written)| now - written < LEASE_MS);
        self.known = living.map(|(replica, _)| replica).collect();
        Some(self.known.len() as i64 + 1)
    }
}
