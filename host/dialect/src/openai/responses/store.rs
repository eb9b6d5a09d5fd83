//! The items of recent answers, for clients that send back only their ids.
//!
//! The AI SDK does so by default. It keeps the id that a streamed item had before its first word, so the id itself
//! can't hold the item.

use std::{
    collections::HashMap,
    fmt, mem,
    sync::{Arc, Mutex, PoisonError},
};

use serde_json::value::RawValue;
use tolmach_core::Result;

use crate::read::invalid;

/// What an entry costs beside its texts.
const ENTRY_BYTES: usize = 192;

/// Keeps answers' items in memory, and forgets those that have gone unused the longest. Clones share the items.
#[derive(Clone)]
pub struct ItemStore {
    generations: Arc<Mutex<Generations>>,
    generation_bytes: usize,
    owner: Arc<str>,
}

/// The owner, and the item's id.
type Key = (Arc<str>, String);

/// An item is put in `young` whenever it is used. When that is full, it replaces `old`.
#[derive(Default)]
struct Generations {
    young: HashMap<Key, Arc<RawValue>>,
    young_bytes: usize,
    old: HashMap<Key, Arc<RawValue>>,
}

impl ItemStore {
    /// A store of at most `max_bytes`. An item lasts until at least half as many bytes of others have been used.
    pub fn new(max_bytes: usize) -> Self {
        Self { generations: Arc::default(), generation_bytes: max_bytes / 2, owner: "".into() }
    }

    /// The same store as one client sees it. No client can read another's items.
    #[must_use]
    pub fn for_owner(&self, owner: &str) -> Self {
        Self { owner: owner.into(), ..self.clone() }
    }

    pub(super) fn put(&self, id: &str, item: &RawValue) {
        self.insert((self.owner.clone(), id.into()), item.to_owned().into());
    }

    pub(super) fn get(&self, id: &str) -> Result<Box<RawValue>> {
        let key = (self.owner.clone(), id.to_owned());
        let generations = self.generations.lock().unwrap_or_else(PoisonError::into_inner);
        let young = generations.young.get(&key).cloned();
        let old = generations.old.get(&key).cloned();
        drop(generations);
        if let (None, Some(old)) = (&young, &old) {
            self.insert(key, old.clone());
        }
        let gone = || {
            invalid(format_args!("this server does not hold the item `{id}`: send it whole, as with `store: false`"))
        };
        Ok((*young.or(old).ok_or_else(gone)?).to_owned())
    }

    fn insert(&self, key: Key, item: Arc<RawValue>) {
        let bytes = ENTRY_BYTES + key.0.len() + key.1.len() + item.get().len();
        if bytes > self.generation_bytes {
            return;
        }
        // Declared first, so that it is freed after the lock is released.
        let _forgotten;
        let mut generations = self.generations.lock().unwrap_or_else(PoisonError::into_inner);
        if generations.young_bytes + bytes > self.generation_bytes {
            let full = mem::take(&mut generations.young);
            _forgotten = mem::replace(&mut generations.old, full);
            generations.young_bytes = 0;
        }
        generations.young_bytes += bytes;
        generations.young.insert(key, item);
    }
}

/// Shows none of the items, which are parts of conversations.
impl fmt::Debug for ItemStore {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("ItemStore").field("owner", &self.owner).finish_non_exhaustive()
    }
}
