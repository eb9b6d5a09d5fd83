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

use super::{http1::Http1, http2::Http2, pool::Returner};
use crate::egress::Fault;

/// Joining stops here, which bounds what a call holds when its reader is slow.
const ENOUGH: usize = 64 * 1024;
/// How long the end of a body may lag behind the end of the answer before its connection is given up.
const DRAIN_TIME: Duration = Duration::from_secs(1);
const DRAIN_READS: usize = 4;

/// A body and its connection. Dropping it before the end closes the connection, or resets its HTTP/2 stream.
pub struct Download {
    body: Incoming,
    /// Absent once the body has ended.
    carrier: Option<Carrier>,
    /// Reported after the bytes that came before it.
    failure: Option<Fault>,
}

pub enum Carrier {
    Http1(Box<Http1>, Returner),
    Http2 { _stream: Http2 },
}

impl Download {
    pub(super) fn new(body: Incoming, carrier: Carrier) -> Box<Self> {
        Box::new(Self { body, carrier: Some(carrier), failure: None })
    }

    /// All that has arrived, as one piece. It never waits for more once it has some.
    pub fn poll_joined(&mut self, context: &mut Context<'_>) -> Poll<Option<Result<Bytes, Fault>>> {
        let Some(first) = ready!(self.poll_chunk(context)) else { return Poll::Ready(self.failure.take().map(Err)) };
        if first.len() >= ENOUGH {
            return Poll::Ready(Some(Ok(first)));
        }
        // Letting go of the chunk now lets hyper read into the same buffer again.
        let mut joined = Vec::from(first);
        while joined.len() < ENOUGH
            && let Poll::Ready(Some(next)) = self.poll_chunk(context)
        {
            joined.extend_from_slice(&next);
        }
        Poll::Ready(Some(Ok(joined.into())))
    }

    /// Reads to the end in the background, if that comes soon.
    pub fn drain(mut self: Box<Self>) {
        if matches!(self.carrier, Some(Carrier::Http1(..))) {
            tokio::spawn(timeout(DRAIN_TIME, async move {
                for _ in 0..DRAIN_READS {
                    poll_fn(|context| self.poll_joined(context)).await;
                }
            }));
        }
    }

    fn poll_chunk(&mut self, context: &mut Context<'_>) -> Poll<Option<Bytes>> {
        loop {
            let mut poll_frame = |context: &mut Context<'_>| Pin::new(&mut self.body).poll_frame(context);
            let frame = match &mut self.carrier {
                Some(Carrier::Http1(connection, _)) => ready!(connection.drive(context, poll_frame)),
                Some(Carrier::Http2 { .. }) => ready!(poll_frame(context)),
                None => return Poll::Ready(None),
            };
            match frame {
                // Trailers are dropped, so nothing has to scrub them.
                Some(Ok(frame)) => match frame.into_data() {
                    Ok(bytes) if !bytes.is_empty() => return Poll::Ready(Some(bytes)),
                    _ => {}
                },
                Some(Err(error)) => (self.carrier, self.failure) = (None, Some(Fault::broken(error))),
                None => {
                    if let Some(Carrier::Http1(mut connection, returner)) = self.carrier.take()
                        && connection.is_reusable()
                    {
                        returner.put(connection);
                    }
                }
            }
        }
    }
}
