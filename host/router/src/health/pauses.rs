//! Times until which a provider, or one of its models, is to be left alone.

use std::{collections::BTreeMap, sync::Mutex};

use tolmach_core::time::Instant;

use super::MAX_MODELS;
use crate::lock;

/// An account's waits, or a provider's long rests.
#[derive(Default)]
pub(crate) struct Pauses(Mutex<Ends>);

#[derive(Default)]
struct Ends {
    every_model: Option<Instant>,
    models: BTreeMap<String, Instant>,
}

impl Pauses {
    /// When the pause of this model ends, if it has one. With no model, only a pause of them all counts.
    pub fn end_of(&self, model: Option<&str>, now: Instant) -> Option<Instant> {
        let ends = lock(&self.0);
        let own = model.and_then(|model| ends.models.get(model)).copied();
        own.max(ends.every_model).filter(|&end| end > now)
    }

    /// Pauses one model, or all. It never shortens a pause.
    pub fn begin(&self, model: Option<&str>, end: Instant) {
        let mut ends = lock(&self.0);
        let Some(model) = model else {
            ends.every_model = ends.every_model.max(Some(end));
            return;
        };
        let own = ends.models.entry(model.to_owned()).or_insert(end);
        *own = end.max(*own);
        if ends.models.len() > MAX_MODELS
            && let Some(soonest) = ends.models.iter().min_by_key(|(_, end)| **end).map(|(name, _)| name.clone())
        {
            ends.models.remove(&soonest);
        }
    }

    /// Ends the pause of this model, and that of them all.
    pub fn lift(&self, model: &str) {
        let mut ends = lock(&self.0);
        ends.every_model = None;
        ends.models.remove(model);
    }

    /// The models that have a pause of their own.
    pub fn models(&self, now: Instant) -> Vec<String> {
        lock(&self.0).models.iter().filter(|(_, end)| **end > now).map(|(name, _)| name.clone()).collect()
    }
}
