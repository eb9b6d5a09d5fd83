//! The sessions that a failure has moved, so that they don't move again when their provider recovers.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use tolmach_core::time::Instant;

use crate::{Peers, health::Store, lock, peers::Note, strategy::digest, target::Target};

/// How long a move lasts. Then the session goes back to where every replica would send it.
const MAX_AGE: Duration = Duration::from_secs(3600);
/// When a generation is full, the one before it is forgotten.
const MAX_GENERATION_SIZE: usize = 8192;

/// One route's moves, as one router uses them.
#[derive(Default)]
pub(crate) struct Sessions {
    /// What the moves are kept under, here and at other replicas.
    name: String,
    moves: Arc<Moves>,
    peers: Option<Arc<dyn Peers>>,
}

/// Where sessions went and until when, by the hash of their key. The latest generation comes first.
#[derive(Default)]
pub(crate) struct Moves(Mutex<[Generation; 2]>);

/// Targets are known by their labels, which outlast a reload.
type Generation = HashMap<u64, (Arc<str>, Instant)>;

/// A session's move to another target of its route. It has no effect until it is applied.
pub(crate) struct Move {
    sessions: Arc<Sessions>,
    session: u64,
    to: Arc<Target>,
}

impl Sessions {
    pub fn new(name: String, store: &Store, peers: Option<Arc<dyn Peers>>) -> Arc<Self> {
        Arc::new(Self { moves: store.moves.get(&name), name, peers })
    }

    /// The label of the target that a session has moved to.
    pub fn target_of(&self, session: &str) -> Option<Arc<str>> {
        let session = digest(session, "");
        let generations = lock(&self.moves.0);
        let (label, end) = generations.iter().find_map(|moves| moves.get(&session))?;
        (Instant::now() < *end).then(|| label.clone())
    }

    pub fn prepare(self: &Arc<Self>, session: &str, to: &Arc<Target>) -> Move {
        Move { sessions: self.clone(), session: digest(session, ""), to: to.clone() }
    }
}

impl Moves {
    /// Of two moves, the later one holds, whichever is heard of first.
    pub fn insert(&self, session: u64, to: &str, end: Instant) {
        let [latest, earlier] = &mut *lock(&self.0);
        if latest.get(&session).or_else(|| earlier.get(&session)).is_some_and(|(_, known)| *known > end) {
            return;
        }
        if latest.len() == MAX_GENERATION_SIZE {
            *earlier = std::mem::take(latest);
        }
        latest.insert(session, (to.into(), end));
    }
}

impl Move {
    pub fn apply(self) {
        let Self { sessions, session, to } = self;
        sessions.moves.insert(session, &to.label, Instant::now() + MAX_AGE);
        if let Some(peers) = &sessions.peers {
            Note::Move { table: sessions.name.clone(), session, to: to.label.clone() }.publish(&**peers, MAX_AGE);
        }
    }
}
