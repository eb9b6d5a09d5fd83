//! Memory that is set aside until a value is dropped.

use std::sync::Arc;

use bytes::Bytes;

use super::{
    MemoryShare,
    account::{Account, Other},
};
use crate::Result;

/// No machine has this much, and sums of it don't overflow.
const MAX_BYTES: u64 = 1 << 46;

/// A part of a [`MemoryBudget`](super::MemoryBudget), given back when it is dropped. It starts empty.
#[derive(Debug)]
pub struct Reservation {
    account: Arc<Account>,
    bytes: u64,
}

impl Reservation {
    /// For what is held for a client outside any adapter, such as a request's body.
    pub fn for_client(client: MemoryShare) -> Self {
        Self { account: Arc::new(Account::new(client, Other::Unknown)), bytes: 0 }
    }

    /// For a call of an adapter. It counts toward both shares.
    pub fn for_call(adapter: MemoryShare, client: Option<MemoryShare>) -> Self {
        Self { account: Arc::new(Account::new(adapter, Other::Client(client))), bytes: 0 }
    }

    /// Another one for the same call, which is given back by itself.
    #[must_use]
    pub fn sibling(&self) -> Self {
        Self { account: self.account.clone(), bytes: 0 }
    }

    /// Its size.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Fails as [`grow`](Self::grow) would, but reserves nothing.
    pub fn check(&self, bytes: u64) -> Result<()> {
        self.account.check(bytes.min(MAX_BYTES))
    }

    /// Reserves more, or fails at once as `overloaded` and stays as it was.
    pub fn grow(&mut self, bytes: u64) -> Result<()> {
        let bytes = bytes.min(MAX_BYTES);
        if self.account.add(bytes) {
            self.account.check(0).inspect_err(|_| self.account.remove(bytes))?;
        }
        self.bytes += bytes;
        Ok(())
    }

    /// Grows to this size, unless it is larger already.
    pub fn grow_to(&mut self, bytes: u64) -> Result<()> {
        if bytes > self.bytes { self.grow(bytes - self.bytes) } else { Ok(()) }
    }

    /// Gives back all but this many bytes.
    pub fn shrink_to(&mut self, bytes: u64) {
        if bytes < self.bytes {
            self.account.remove(self.bytes - bytes);
            self.bytes = bytes;
        }
    }

    /// Counts memory that is in use already, where refusing it would only lose finished work.
    pub fn force(&mut self, bytes: u64) {
        let bytes = bytes.min(MAX_BYTES);
        if bytes > 0 {
            self.account.add(bytes);
            self.bytes += bytes;
        }
    }

    /// Lasts until the last clone or slice of the buffer is dropped.
    pub fn attach(self, buffer: impl AsRef<[u8]> + Send + 'static) -> Bytes {
        Bytes::from_owner(Reserved { buffer, _reservation: self })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}

struct Reserved<T> {
    buffer: T,
    _reservation: Reservation,
}

impl<T: AsRef<[u8]>> AsRef<[u8]> for Reserved<T> {
    fn as_ref(&self) -> &[u8] {
        self.buffer.as_ref()
    }
}
