//! What an adapter sees of a response's body.

use std::mem;

use bytes::Bytes;
use http::StatusCode;

use crate::secrets::{Scrubber, Secret, scrub_masked};

/// An error body is cut here. Real ones that quote the request stay far below.
const MAX_ERROR_BYTES: usize = 256 * 1024;

/// The state of one response's body, for [`Gate::receive_body`](crate::Gate::receive_body).
pub struct BodyFilter {
    status: StatusCode,
    scrubber: Option<Scrubber>,
    /// An error's body is gathered here, since a masked key can be told from other words only in the whole text.
    error_body: Vec<u8>,
    ended: bool,
}

impl BodyFilter {
    pub(super) fn new(status: StatusCode, key: Option<Secret>) -> Self {
        Self { status, scrubber: key.map(Scrubber::new), error_body: Vec::new(), ended: false }
    }

    /// Whether it is an error's body, which comes out in one piece at its end. It has `timeouts.read` to get there, and
    /// until then the adapter doesn't get the head.
    pub fn is_error(&self) -> bool {
        !self.status.is_success()
    }

    /// Whether it takes nothing more.
    pub fn has_ended(&self) -> bool {
        self.ended
    }

    #[inline]
    pub(super) fn push(&mut self, chunk: Bytes) -> Bytes {
        let chunk = match &mut self.scrubber {
            Some(scrubber) => scrubber.push(chunk),
            None => chunk,
        };
        if !self.is_error() {
            return chunk;
        }
        self.error_body.extend_from_slice(&chunk);
        if self.error_body.len() < MAX_ERROR_BYTES { Bytes::new() } else { self.cut() }
    }

    /// Ends a body that is complete.
    pub(super) fn finish(&mut self) -> Bytes {
        let held = self.scrubber.as_mut().map(Scrubber::finish).unwrap_or_default();
        if self.is_error() {
            self.error_body.extend_from_slice(&held);
            return self.cut();
        }
        self.ended = true;
        held
    }

    /// Ends a body where it stands, and gives what there is of an error's. What may be the start of the key is dropped.
    pub(super) fn cut(&mut self) -> Bytes {
        self.ended = true;
        if let Some(scrubber) = &self.scrubber {
            scrub_masked(&mut self.error_body, self.status, &scrubber.key);
        }
        mem::take(&mut self.error_body).into()
    }
}
