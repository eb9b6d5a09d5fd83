//! The attempts of calls whose streams were dropped.

use std::{
    mem,
    sync::{Arc, Mutex, PoisonError},
};

use crate::Attempt;

/// Collects the attempts of calls that were dropped before their last event could list them. Clones share one list.
///
/// A router has added them by the time that its stream has been dropped.
#[derive(Clone, Debug, Default)]
pub struct Abandoned(Arc<Mutex<Vec<Attempt>>>);

impl Abandoned {
    /// Adds the attempts of one call.
    pub fn add(&self, attempts: Vec<Attempt>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend(attempts);
    }

    /// Takes those that have been added.
    pub fn take(&self) -> Vec<Attempt> {
        mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
