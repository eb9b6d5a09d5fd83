//! Where waits, rates, breakers and sessions are kept, apart from the settings that judge them.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
};

use tolmach_core::time::Instant;

use super::{breakers::Circuits, limiter::Traffic, pauses::Pauses};
use crate::{lock, peers::Note, sessions::Moves};

/// Routers that are built with one store share what it holds, so a reload forgets nothing.
///
/// An entry lasts as long as a router or a call uses it.
#[derive(Default)]
pub(crate) struct Store {
    pub waits: Table<Pauses>,
    pub traffic: Table<Traffic>,
    pub rests: Table<Pauses>,
    pub circuits: Table<Circuits>,
    pub moves: Table<Moves>,
}

impl Store {
    /// Applies another replica's note, unless it is about something that no router here has.
    pub fn hear(&self, note: Note, end: Instant) {
        match note {
            Note::Wait { account, model } => {
                if let Some(waits) = self.waits.find(&account) {
                    waits.begin(model.as_deref(), end);
                }
            }
            Note::Move { table, session, to } => {
                if let Some(moves) = self.moves.find(&table) {
                    moves.insert(session, &to, end);
                }
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Table<T>(Mutex<HashMap<String, Weak<T>>>);

impl<T: Default> Table<T> {
    fn find(&self, key: &str) -> Option<Arc<T>> {
        lock(&self.0).get(key)?.upgrade()
    }

    pub fn get(&self, key: &str) -> Arc<T> {
        let mut entries = lock(&self.0);
        entries.get(key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let entry = Arc::default();
            entries.retain(|_, entry| entry.strong_count() > 0);
            entries.insert(key.to_owned(), Arc::downgrade(&entry));
            entry
        })
    }
}
