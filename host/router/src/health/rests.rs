//! Long rests, after failures that need a person to mend them.

use std::{collections::BTreeMap, sync::Mutex, time::Duration};

use tokio::time::Instant;
use tolmach_core::ErrorCode;

use crate::lock;

/// Callers choose the names of models, so only so many are kept, and only of a plausible length.
const MAX_MODELS: usize = 256;
const MAX_NAME_BYTES: usize = 512;

pub(crate) struct Rests {
    length: Duration,
    until: Mutex<Until>,
}

#[derive(Default)]
struct Until {
    provider: Option<Instant>,
    models: BTreeMap<String, Instant>,
}

impl Rests {
    pub fn new(length: Duration) -> Self {
        Self { length, until: Mutex::default() }
    }

    /// Whether the provider is resting, or this model of it.
    pub fn is_resting(&self, model: Option<&str>, now: Instant) -> bool {
        let until = lock(&self.until);
        until.provider.iter().chain(model.and_then(|model| until.models.get(model))).any(|&end| end > now)
    }

    pub fn begin(&self, code: ErrorCode, model: &str, now: Instant) {
        let mut until = lock(&self.until);
        if code != ErrorCode::ModelNotFound {
            until.provider = Some(now + self.length);
            return;
        }
        until.models.retain(|_, end| *end > now);
        if until.models.len() < MAX_MODELS && model.len() <= MAX_NAME_BYTES {
            until.models.insert(model.to_owned(), now + self.length);
        }
    }

    /// The model has answered, so whatever was wrong has been mended.
    pub fn end(&self, model: &str) {
        let mut until = lock(&self.until);
        until.provider = None;
        until.models.remove(model);
    }
}
