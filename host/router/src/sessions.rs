//! The sessions that a failure has moved, so that they don't move again when their provider recovers.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::time::Instant;

use crate::{
    lock,
    route::{Route, Target},
};

/// After this a session goes back to where every replica would send it. Else one that never ends never would.
const STAY: Duration = Duration::from_secs(3600);
/// When a generation is full, the one before it is forgotten.
const GENERATION: usize = 8192;

/// Where sessions went and when, by the hash of their key. The latest generation comes first.
#[derive(Default)]
pub(crate) struct Moves(Mutex<[Generation; 2]>);

type Generation = HashMap<u64, (Arc<Target>, Instant)>;

/// A session's move to another target of its route.
pub(crate) struct Move {
    pub route: Arc<Route>,
    pub session: u64,
    pub to: Arc<Target>,
}

impl Move {
    pub fn make(self) {
        self.route.moves.record(self.session, self.to);
    }
}

impl Moves {
    pub fn target_of(&self, session: u64) -> Option<Arc<Target>> {
        let generations = lock(&self.0);
        let (target, since) = generations.iter().find_map(|moves| moves.get(&session))?;
        (since.elapsed() < STAY).then(|| target.clone())
    }

    fn record(&self, session: u64, target: Arc<Target>) {
        let [latest, earlier] = &mut *lock(&self.0);
        if latest.len() == GENERATION {
            *earlier = std::mem::take(latest);
        }
        latest.insert(session, (target, Instant::now()));
    }
}
