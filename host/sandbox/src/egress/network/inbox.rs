//! What has arrived on an HTTP/2 stream and has not been read.
//!
//! h2 keeps each frame apart, and closes the whole connection when too many small ones are unread. So the connection
//! now and then gathers each stream's frames into one buffer. The vendor may send more only when the call has read them.

use std::{
    sync::{Arc, Mutex, Weak},
    task::{Context, Poll, Waker},
};

use bytes::{Bytes, BytesMut};
use h2::RecvStream;

use crate::lock;

/// The most that one read takes from the buffer.
const MAX_READ_BYTES: usize = 64 * 1024;

/// The streams of one connection.
#[derive(Default)]
pub struct Inboxes(Mutex<Vec<Weak<Mutex<Unread>>>>);

/// A response's body. Dropping it before the end resets its stream.
pub struct Inbox(Arc<Mutex<Unread>>);

struct Unread {
    stream: RecvStream,
    gathered: BytesMut,
    /// Reported after the bytes that came before it.
    failure: Option<h2::Error>,
    /// h2 wakes whoever asked last, so gathering asks in the reader's name.
    reader: Waker,
}

impl Inboxes {
    pub fn open(&self, stream: RecvStream) -> Inbox {
        let unread = Unread { stream, gathered: BytesMut::new(), failure: None, reader: Waker::noop().clone() };
        let unread = Arc::new(Mutex::new(unread));
        let mut all = lock(&self.0);
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&unread));
        Inbox(unread)
    }

    pub fn gather(&self) {
        for unread in lock(&self.0).iter().filter_map(Weak::upgrade) {
            let Unread { stream, gathered, failure, reader } = &mut *lock(&unread);
            while failure.is_none()
                && let Poll::Ready(Some(frame)) = stream.poll_data(&mut Context::from_waker(reader))
            {
                match frame {
                    Ok(bytes) => gathered.extend_from_slice(&bytes),
                    Err(error) => *failure = Some(error),
                }
            }
        }
    }
}

impl Inbox {
    pub fn poll_data(&mut self, context: &mut Context<'_>) -> Poll<Option<Result<Bytes, h2::Error>>> {
        let Unread { stream, gathered, failure, reader } = &mut *lock(&self.0);
        let polled = if !gathered.is_empty() {
            let bytes = gathered.split_to(gathered.len().min(MAX_READ_BYTES)).freeze();
            if gathered.is_empty() {
                *gathered = BytesMut::new();
            }
            Poll::Ready(Some(Ok(bytes)))
        } else if let Some(error) = failure.take() {
            Poll::Ready(Some(Err(error)))
        } else {
            stream.poll_data(context)
        };
        match &polled {
            // It fails only for more bytes than have come.
            Poll::Ready(Some(Ok(bytes))) => drop(stream.flow_control().release_capacity(bytes.len())),
            Poll::Ready(_) => {}
            Poll::Pending => reader.clone_from(context.waker()),
        }
        polled
    }
}
