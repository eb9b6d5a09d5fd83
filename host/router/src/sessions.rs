//! The sessions that a failure has moved, so that they don't move again when their provider recovers.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::time::Instant;

use crate::{lock, strategy::digest, target::Target};

/// How long a move lasts. Then the session goes back to where every replica would send it.
const MAX_AGE: Duration = Duration::from_secs(3600);
/// When a generation is full, the one before it is forgotten.
const MAX_GENERATION_SIZE: usize = 8192;

/// Where sessions went and when, by the hash of their key. The latest generation comes first.
#[derive(Default)]
pub(crate) struct Moves(Mutex<[Generation; 2]>);

type Generation = HashMap<u64, (Arc<Target>, Instant)>;

/// A session's move to another target of its route. It has no effect until it is applied.
pub(crate) struct Move {
    moves: Arc<Moves>,
    session: u64,
    to: Arc<Target>,
}

impl Moves {
    pub fn target_of(&self, session: &str) -> Option<Arc<Target>> {
        let session = digest(session, "");
        let generations = lock(&self.0);
        let (target, since) = generations.iter().find_map(|moves| moves.get(&session))?;
        (since.elapsed() < MAX_AGE).then(|| target.clone())
    }

    pub fn prepare(self: &Arc<Self>, session: &str, to: &Arc<Target>) -> Move {
        Move { moves: self.clone(), session: digest(session, ""), to: to.clone() }
    }
}

impl Move {
    pub fn apply(self) {
        let [latest, earlier] = &mut *lock(&self.moves.0);
        if latest.len() == MAX_GENERATION_SIZE {
            *earlier = std::mem::take(latest);
        }
        latest.insert(self.session, (self.to, Instant::now()));
    }
}
