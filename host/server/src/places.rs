//! Shares the places for requests between client keys.
//!
//! A key must leave as many places free as it holds, or else a sixteenth of them all. So one key may take fifteen
//! sixteenths, a second half of the rest, and so on, and the next to come finds room.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

/// The part of the places that no one key can take.
const RESERVE_DIVISOR: u32 = 16;

/// The requests under way. They are counted by their key's name, so the counts outlast a reload.
#[derive(Default)]
pub struct Places(Mutex<Taken>);

#[derive(Default)]
struct Taken {
    all: u32,
    by_key: HashMap<String, u32>,
}

/// Why a request has no place.
pub enum Full {
    Server,
    Key,
}

impl Places {
    /// Takes one of `limit` places. Only a server that has several keys keeps some back.
    pub fn take(&self, key: &str, limit: u32, has_other_keys: bool) -> Result<(), Full> {
        let Taken { all, by_key } = &mut *self.lock();
        let left = limit.checked_sub(*all + 1).ok_or(Full::Server)?;
        let held = match by_key.get_mut(key) {
            Some(held) => held,
            None => by_key.entry(key.into()).or_default(),
        };
        if has_other_keys && left < limit.div_ceil(RESERVE_DIVISOR).min(*held) {
            return Err(Full::Key);
        }
        *held += 1;
        *all += 1;
        Ok(())
    }

    pub fn give_back(&self, key: &str) {
        let Taken { all, by_key } = &mut *self.lock();
        if let Some(held) = by_key.get_mut(key) {
            *held -= 1;
            *all -= 1;
        }
    }

    fn lock(&self) -> MutexGuard<'_, Taken> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
