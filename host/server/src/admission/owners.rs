//! Which key each stored answer was given to. Keys share a vendor's account, so the vendor can't tell them apart.

use std::{
    collections::{HashMap, VecDeque},
    hash::{BuildHasher, RandomState},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tolmach_core::Answer;
use tolmach_dialect::Failure;

/// Each key has room of its own, so none can make the server forget another's. This many take about 5 MiB.
const MAX_IDS_PER_KEY: usize = 100_000;
const MAX_IDS_PER_ANSWER: usize = 64;

/// It outlasts a reload. Only calls that store or refer to something take its lock.
#[derive(Default)]
pub struct Owners {
    hasher: RandomState,
    tables: Mutex<Tables>,
}

#[derive(Default)]
struct Tables {
    /// By the hash of an id.
    owners: HashMap<u64, Arc<str>>,
    /// Each key's ids, oldest first.
    owned: HashMap<Arc<str>, VecDeque<u64>>,
}

/// A key's right to what the vendor stores of one call.
pub struct Claim {
    owners: Arc<Owners>,
    key: Arc<str>,
    is_thread: bool,
}

impl Owners {
    /// Refuses ids that another key was given, as a vendor refuses those of another account.
    pub fn check(&self, key: &str, ids: &[String]) -> Result<(), Failure> {
        let is_anothers = |id: &String| {
            let id = self.hasher.hash_one(id.as_str());
            self.lock().owners.get(&id).is_some_and(|owner| **owner != *key)
        };
        if ids.iter().any(is_anothers) {
            return Err(Failure::new(404, "not_found", "an earlier response or item that it refers to was not found"));
        }
        Ok(())
    }

    fn add(&self, key: &Arc<str>, id: &str) {
        let id = self.hasher.hash_one(id);
        let Tables { owners, owned } = &mut *self.lock();
        if owners.contains_key(&id) {
            return;
        }
        owners.insert(id, key.clone());
        let ids = owned.entry(key.clone()).or_default();
        ids.push_back(id);
        if ids.len() > MAX_IDS_PER_KEY
            && let Some(oldest) = ids.pop_front()
        {
            owners.remove(&oldest);
        }
    }

    fn lock(&self) -> MutexGuard<'_, Tables> {
        self.tables.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Claim {
    pub fn new(owners: Arc<Owners>, key: &str, is_thread: bool) -> Self {
        Self { owners, key: key.into(), is_thread }
    }

    pub fn record(self, answer: &Answer) {
        let stored = answer.finish.extra.get("tolmach/stored").and_then(|ids| ids.parse::<Vec<&str>>().ok());
        let thread = answer.id.as_deref().filter(|_| self.is_thread);
        for id in stored.into_iter().flatten().take(MAX_IDS_PER_ANSWER).chain(thread) {
            self.owners.add(&self.key, id);
        }
    }
}
