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

use super::{http1::Http1, http2::Http2, inbox::Inbox, pool::PoolHandle};

/// Joining stops here, which bounds what a call holds when its reader is slow.
const MAX_JOINED_BYTES: usize = 64 * 1024;
/// How long the end of a body may lag behind the end of the answer before its connection is given up.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_DRAIN_READS: usize = 4;

/// A body and its connection. Dropping it before the end closes the connection, or resets its HTTP/2 stream.
pub struct Download {
    /// Absent once the body has ended.
    source: Option<Source>,
    /// Reported after the bytes that came before it.
    failure: Option<Fault>,
}

/// A body, with the connection or the stream that it holds until it ends.
pub enum Source {
    Http1 { body: Incoming, connection: Box<Http1>, pool: PoolHandle },
    Http2 { body: Inbox, _stream: Http2 },
}

impl Download {
    pub(super) fn new(source: Source) -> Box<Self> {
        Box::new(Self { source: Some(source), failure: None })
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
        if matches!(self.source, Some(Source::Http1 { .. })) {
            tokio::spawn(timeout(DRAIN_TIMEOUT, async move {
                for _ in 0..MAX_DRAIN_READS {
                    poll_fn(|context| self.poll_joined(context)).await;
                }
            }));
        }
    }

    fn poll_chunk(&mut self, context: &mut Context<'_>) -> Poll<Option<Bytes>> {
        loop {
            let chunk = match &mut self.source {
                Some(Source::Http1 { body, connection, .. }) => {
                    let frame = ready!(connection.drive(context, |context| Pin::new(&mut *body).poll_frame(context)));
                    // Trailers are dropped, so nothing has to scrub them.
                    frame.map(|frame| Ok(frame.map_err(Fault::broken)?.into_data().unwrap_or_default()))
                }
                Some(Source::Http2 { body, .. }) => ready!(body.poll_data(context).map_err(Fault::broken)),
                None => return Poll::Ready(None),
            };
            match chunk {
                Some(Ok(bytes)) if bytes.is_empty() => {}
                Some(Ok(bytes)) => return Poll::Ready(Some(bytes)),
                Some(Err(fault)) => {
                    self.source = None;
                    self.failure = Some(fault);
                }
                None => {
                    if let Some(Source::Http1 { mut connection, pool, .. }) = self.source.take()
                        && connection.is_reusable()
                    {
                        pool.put(connection);
                    }
                }
            }
        }
    }
}
