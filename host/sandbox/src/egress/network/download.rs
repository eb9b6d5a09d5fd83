//! A response's body as it comes off the wire.

use std::{
    future::poll_fn,
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use bytes::Bytes;
use http_body::Body;
use hyper::body::Incoming;
use tokio::time::timeout;
use tolmach_policy::Fault;

use super::{http1::Http1, http2::Http2, pool::PoolHandle};

/// Joining stops here, which bounds what a call holds when its reader is slow.
const MAX_JOINED_BYTES: usize = 64 * 1024;
/// How long the end of a body may lag behind the end of the answer before its connection is given up.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_DRAIN_READS: usize = 4;

/// A body and its connection. Dropping it before the end closes the connection, or resets its HTTP/2 stream.
pub struct Download {
    body: Incoming,
    /// Absent once the body has ended.
    lease: Option<Lease>,
    /// Reported after the bytes that came before it.
    failure: Option<Fault>,
}

/// The connection, or the stream of one, that a body holds until it ends.
pub enum Lease {
    Http1(Box<Http1>, PoolHandle),
    Http2 { _stream: Http2 },
}

impl Download {
    pub(super) fn new(body: Incoming, lease: Lease) -> Box<Self> {
        Box::new(Self { body, lease: Some(lease), failure: None })
    }

    /// All that has arrived, as one piece. It never waits for more once it has some.
    pub fn poll_joined(&mut self, context: &mut Context<'_>) -> Poll<Option<Result<Bytes, Fault>>> {
        let Some(first) = ready!(self.poll_chunk(context)) else { return Poll::Ready(self.failure.take().map(Err)) };
        if first.len() >= MAX_JOINED_BYTES {
            return Poll::Ready(Some(Ok(first)));
        }
        // Letting go of the chunk now lets hyper read into the same buffer again.
        let mut joined = Vec::from(first);
        while joined.len() < MAX_JOINED_BYTES
            && let Poll::Ready(Some(next)) = self.poll_chunk(context)
        {
            joined.extend_from_slice(&next);
        }
        Poll::Ready(Some(Ok(joined.into())))
    }

    /// Reads to the end in the background, if that comes soon.
    pub fn drain(mut self: Box<Self>) {
        if matches!(self.lease, Some(Lease::Http1(..))) {
            tokio::spawn(timeout(DRAIN_TIMEOUT, async move {
                for _ in 0..MAX_DRAIN_READS {
                    poll_fn(|context| self.poll_joined(context)).await;
                }
            }));
        }
    }

    fn poll_chunk(&mut self, context: &mut Context<'_>) -> Poll<Option<Bytes>> {
        loop {
            let mut poll_frame = |context: &mut Context<'_>| Pin::new(&mut self.body).poll_frame(context);
            let frame = match &mut self.lease {
                Some(Lease::Http1(connection, _)) => ready!(connection.drive(context, poll_frame)),
                Some(Lease::Http2 { .. }) => ready!(poll_frame(context)),
                None => return Poll::Ready(None),
            };
            match frame {
                // Trailers are dropped, so nothing has to scrub them.
                Some(Ok(frame)) => match frame.into_data() {
                    Ok(bytes) if !bytes.is_empty() => return Poll::Ready(Some(bytes)),
                    _ => {}
                },
                Some(Err(error)) => {
                    self.lease = None;
                    self.failure = Some(Fault::broken(error));
                }
                None => {
                    if let Some(Lease::Http1(mut connection, pool)) = self.lease.take()
                        && connection.is_reusable()
                    {
                        pool.put(connection);
                    }
                }
            }
        }
    }
}
