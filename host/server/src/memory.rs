//! What the server reserves for its clients.

use std::collections::HashMap;

use bytes::Bytes;
use http::Version;
use tolmach_core::{Event, MemoryBudget, MemoryShare, Reservation};

use crate::ClientKey;

/// A connection's own buffers are this large, so smaller pieces of a response are not counted.
const UNCOUNTED_BYTES: usize = 64 << 10;

/// Each key's share of the budget, found with no lock.
pub struct Shares {
    by_key: HashMap<String, MemoryShare>,
    keyless: MemoryShare,
}

impl Shares {
    pub fn new(budget: &MemoryBudget, keys: &[ClientKey]) -> Self {
        let by_key = keys.iter().map(|key| (key.name.clone(), budget.client_share(&key.name))).collect();
        Self { by_key, keyless: budget.client_share("") }
    }

    pub fn of(&self, key: Option<&str>) -> &MemoryShare {
        key.and_then(|name| self.by_key.get(name)).unwrap_or(&self.keyless)
    }
}

/// Counts a piece of a response until the client has read it. On HTTP/2 small ones count too, since one connection can
/// leave many responses unread.
pub fn until_sent(piece: Vec<u8>, request: &Reservation, version: Version) -> Bytes {
    if piece.len() <= UNCOUNTED_BYTES && version < Version::HTTP_2 {
        return piece.into();
    }
    let mut reservation = request.sibling();
    reservation.force(piece.len() as u64);
    reservation.attach(piece)
}

/// The size of the vectors in a batch. They outlast the attempt that gave them, and so its reservation.
pub fn vector_bytes(batch: &[Event]) -> u64 {
    let bytes = |event: &Event| if let Event::Embedding { values } = event { size_of_val(&values[..]) } else { 0 };
    batch.iter().map(bytes).sum::<usize>() as u64
}
