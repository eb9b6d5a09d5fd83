//! Where waits, rates and breakers are kept, apart from the settings that judge them.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
};

use super::{breakers::Circuits, limiter::Traffic, pauses::Pauses};
use crate::lock;

/// Routers that are built with one store share what it holds, so a reload forgets nothing.
///
/// An entry lasts as long as a router or a call uses it.
#[derive(Default)]
pub(crate) struct Store {
    pub waits: Table<Pauses>,
    pub traffic: Table<Traffic>,
    pub rests: Table<Pauses>,
    pub circuits: Table<Circuits>,
}

#[derive(Default)]
pub(crate) struct Table<T>(Mutex<HashMap<String, Weak<T>>>);

impl<T: Default> Table<T> {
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
