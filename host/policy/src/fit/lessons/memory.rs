//! The lessons that one provider keeps.

use std::{
    collections::VecDeque,
    sync::{PoisonError, RwLock},
};

use super::{Lesson, Subject};

/// Callers choose the models and the values, so both their number and their size are bounded.
const MAX_LESSONS: usize = 256;
const MAX_BYTES: usize = 2048;

/// The latest lessons about one provider's models. One that is forgotten costs one more refusal.
#[derive(Debug, Default)]
pub struct Lessons(RwLock<VecDeque<(Option<String>, Lesson)>>);

impl Lessons {
    /// Those about a model, oldest first.
    pub fn about(&self, model: Option<&str>) -> Vec<Lesson> {
        let kept = self.0.read().unwrap_or_else(PoisonError::into_inner);
        kept.iter().filter(|(known, _)| known.as_deref() == model).map(|(_, lesson)| lesson.clone()).collect()
    }

    /// Keeps a lesson that a mended request has borne out.
    pub fn remember(&self, model: Option<&str>, lesson: Lesson) {
        if !lesson.is_lasting || model.map_or(0, str::len) + value_bytes(&lesson.subject) > MAX_BYTES {
            return;
        }
        let entry = (model.map(Into::into), lesson);
        let mut kept = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if kept.contains(&entry) {
            return;
        }
        if kept.len() == MAX_LESSONS {
            kept.pop_front();
        }
        kept.push_back(entry);
    }
}

fn value_bytes(subject: &Subject) -> usize {
    match subject {
        Subject::Effort { refused, .. } | Subject::Thinking { refused } => {
            refused.effort.as_ref().map_or(0, String::len)
        }
        Subject::Sample { json, .. } => json.as_ref().map_or(0, String::len),
        Subject::Stop { sequences } => sequences.iter().flatten().map(|it| size_of::<String>() + it.len()).sum(),
        Subject::Limit { .. } => 0,
    }
}
