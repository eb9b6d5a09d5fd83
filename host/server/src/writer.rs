//! Writes a provider's events as the body of a response.
//!
//! The connection's own task polls the provider, with no channel between. So a slow client slows the vendor, and a
//! client that leaves drops the call.

use std::{
    future::poll_fn,
    mem,
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use bytes::Bytes;
use http::{HeaderValue, Response};
use tolmach_core::{
    EventStream, Reservation, Result,
    time::{Instant, Sleep, sleep},
};
use tolmach_dialect::{Pieces, Reply};

use crate::{ResponseBody, memory, record::Record, response};

/// About what one event takes on the wire.
const EVENT_BYTES: usize = 256;

pub struct ResponseWriter {
    events: EventStream,
    reply: Reply,
    /// What is left of a long body whose events have all come.
    pieces: Option<Pieces>,
    memory: Reservation,
    record: Record,
    pings: Option<Pings>,
}

/// Ticks steadily, and pings after a silent tick, so that a token costs no reset of a timer.
struct Pings {
    tick: Pin<Box<Sleep>>,
    interval: Duration,
    has_written: bool,
}

impl ResponseWriter {
    pub fn new(
        events: EventStream,
        reply: Reply,
        memory: Reservation,
        record: Record,
        interval: Duration,
    ) -> Box<Self> {
        let pings = reply.can_ping().then(|| Pings { tick: Box::pin(sleep(interval)), interval, has_written: false });
        Box::new(Self { events, reply, pieces: None, memory, record, pings })
    }

    /// Waits until it is known whether the response is an error.
    pub async fn respond(mut self: Box<Self>) -> Response<ResponseBody> {
        let mut out = Vec::new();
        if let Err(error) = poll_fn(|context| self.poll_write(context, &mut out)).await {
            let failure = self.record.dialect.failure(&error);
            let mut response = response::failed(&mut self.record, &failure);
            response::add_relayed(response.headers_mut(), self.reply.relayed_headers());
            return response;
        }
        let content_type = HeaderValue::from_str(self.reply.content_type());
        let content_type = content_type.unwrap_or(HeaderValue::from_static("application/octet-stream"));
        let mut response = response::recorded(&mut self.record, 200, content_type, Vec::new());
        response::describe(response.headers_mut(), self.reply.answer());
        response::add_relayed(response.headers_mut(), self.reply.relayed_headers());
        let written = self.frame(out);
        let rest = (!self.is_ended()).then_some(self);
        if rest.is_some() {
            response::mark_live(response.headers_mut());
        }
        response.map(|_| ResponseBody { written, rest })
    }

    /// Writes until there is something to send, or nothing more to come.
    pub fn poll_write(&mut self, context: &mut Context<'_>, out: &mut Vec<u8>) -> Poll<Result<()>> {
        if let Some(pieces) = &mut self.pieces {
            match pieces.next() {
                Some(piece) => *out = piece,
                None => self.pieces = None,
            }
            return Poll::Ready(Ok(()));
        }
        while let Poll::Ready(batch) = self.events.poll_batch(context) {
            let batch = batch.unwrap_or_default();
            if self.pings.is_some() {
                out.reserve(batch.len().min(256) * EVENT_BYTES);
            }
            self.memory.force(memory::vector_bytes(&batch));
            let written = self.reply.write_lazily(batch, out).map(|pieces| self.pieces = pieces);
            if self.reply.has_content() {
                self.record.note_content();
            }
            if self.reply.is_ended() || (self.reply.is_ready() && !out.is_empty()) {
                if let Some(pings) = &mut self.pings {
                    pings.has_written = true;
                }
                return Poll::Ready(written);
            }
        }
        let Some(pings) = &mut self.pings else { return Poll::Pending };
        loop {
            ready!(pings.tick.as_mut().poll(context));
            pings.tick.as_mut().reset(Instant::now() + pings.interval);
            if !mem::take(&mut pings.has_written) {
                self.reply.ping(out);
                return Poll::Ready(Ok(()));
            }
        }
    }

    /// What has been written, as it is sent.
    pub fn frame(&self, out: Vec<u8>) -> Bytes {
        memory::until_sent(out, &self.memory, self.record.version)
    }

    pub fn is_ended(&self) -> bool {
        self.reply.is_ended() && self.pieces.is_none()
    }
}

impl Drop for ResponseWriter {
    fn drop(&mut self) {
        // A call that is still running lists its attempts as it is dropped.
        self.events = Vec::new().into();
        self.record.close(Some(&self.reply));
    }
}
