//! Input items that stand for something that was given out here: a stored item, or a compaction's summary.

use std::collections::HashSet;

use serde_json::value::RawValue;
use tolmach_core::{Error, Result};

use super::{ItemStore, OWN, compaction, stateless};
use crate::read::{Fields, Text, invalid};

/// Expands those of one request.
pub struct References<'a> {
    store: Option<&'a ItemStore>,
    seen: HashSet<String>,
}

impl<'a> References<'a> {
    pub fn new(store: Option<&'a ItemStore>) -> Self {
        Self { store, seen: HashSet::new() }
    }

    /// The whole item that an item of this kind stands for, if it stands for one.
    pub fn expand(&mut self, item: &Fields, kind: &str) -> Result<Option<Box<RawValue>>> {
        let own = |name| Ok::<_, Error>(item.peek::<Text>(name)?.filter(|value| value.contains(OWN)));
        if compaction::is_item(kind) {
            return own("encrypted_content")?.as_deref().map(compaction::open).transpose();
        }
        if kind != "item_reference" {
            return Ok(None);
        }
        let Some(id) = own("id")? else { return Ok(None) };
        // Otherwise a short body could stand for a conversation of any size.
        if !self.seen.insert(id.to_string()) {
            return Err(invalid("an earlier `item_reference` has the same `id`"));
        }
        self.store.ok_or_else(|| stateless("item_reference"))?.get(&id).map(Some)
    }
}
