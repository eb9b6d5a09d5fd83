//! A request's body, while it is gathered and sent.

use bytes::{Bytes, BytesMut};
use bytes_utils::SegmentedBuf;
use http_body_util::Full;

/// Writes are joined up to this size, so that keeping them costs little more than their bytes.
const MIN_PIECE_BYTES: usize = 64 * 1024;

/// An [`Upload`] as a connection takes it.
pub type UploadBody = Full<SegmentedBuf<BytesMut>>;

/// A body in pieces. One buffer would be copied, and its pages touched afresh, each time that it grew.
#[derive(Default)]
pub struct Upload(Vec<BytesMut>);

impl Upload {
    pub fn push(&mut self, bytes: Bytes) {
        match self.0.last_mut() {
            Some(last) if last.len() < MIN_PIECE_BYTES => last.extend_from_slice(&bytes),
            _ => self.0.push(bytes.into()),
        }
    }

    pub fn pieces(&self) -> &[BytesMut] {
        &self.0
    }

    pub fn into_body(self) -> UploadBody {
        Full::new(self.0.into())
    }
}
