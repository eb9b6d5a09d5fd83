//! A request's body, while it is gathered and sent.

use std::{io::IoSlice, sync::Arc};

use bytes::{Buf, Bytes, BytesMut};
use bytes_utils::SegmentedBuf;
use http_body_util::Full;
use tolmach_core::{Reservation, Result};

/// Writes are joined up to this size, so that keeping them costs little more than their bytes.
const MIN_PIECE_BYTES: usize = 64 * 1024;

/// An [`Upload`] as a connection takes it.
pub type UploadBody = Full<Unsent>;

/// A body in pieces. One buffer would be copied, and its pages touched afresh, each time that it grew.
pub struct UploadBuilder {
    pieces: Vec<BytesMut>,
    reservation: Option<Reservation>,
}

/// A whole body. Clones share its bytes, so it can be sent again.
#[derive(Clone, Default)]
pub struct Upload {
    pieces: Vec<Bytes>,
    reservation: Option<Arc<Reservation>>,
}

/// What the vendor has yet to read. It stays reserved even if the vendor answers first.
pub struct Unsent {
    pieces: SegmentedBuf<Bytes>,
    _reservation: Option<Arc<Reservation>>,
}

impl UploadBuilder {
    pub fn new(reservation: Option<Reservation>) -> Self {
        Self { pieces: Vec::new(), reservation }
    }

    pub fn push(&mut self, bytes: Bytes) -> Result<()> {
        if let Some(reservation) = &mut self.reservation {
            reservation.grow(bytes.len() as u64)?;
        }
        match self.pieces.last_mut() {
            Some(last) if last.len() < MIN_PIECE_BYTES => last.extend_from_slice(&bytes),
            _ => self.pieces.push(bytes.into()),
        }
        Ok(())
    }

    pub fn finish(self) -> Upload {
        let pieces = self.pieces.into_iter().map(BytesMut::freeze).collect();
        Upload { pieces, reservation: self.reservation.map(Arc::new) }
    }
}

impl From<Bytes> for Upload {
    fn from(bytes: Bytes) -> Self {
        Self { pieces: vec![bytes], reservation: None }
    }
}

impl Upload {
    pub fn pieces(&self) -> &[Bytes] {
        &self.pieces
    }

    pub fn into_body(self) -> UploadBody {
        Full::new(Unsent { pieces: self.pieces.into(), _reservation: self.reservation })
    }
}

impl Buf for Unsent {
    fn remaining(&self) -> usize {
        self.pieces.remaining()
    }

    fn chunk(&self) -> &[u8] {
        self.pieces.chunk()
    }

    fn chunks_vectored<'a>(&'a self, slices: &mut [IoSlice<'a>]) -> usize {
        self.pieces.chunks_vectored(slices)
    }

    fn advance(&mut self, count: usize) {
        self.pieces.advance(count);
    }
}
