//! The response to the client.

use std::cell::RefCell;

use crate::{
    Link,
    bindings::{
        exports::tolmach::edge::client::{Guest, Headers},
        wasi::{
            clocks::monotonic_clock::{now, subscribe_instant},
            http::types::{Fields, OutgoingBody, OutgoingResponse, ResponseOutparam},
            io::{poll::poll, streams::OutputStream},
        },
    },
    nanoseconds,
};

/// As in `tolmach serve`: short enough for the idle timeouts of usual proxies.
const PING_MS: u64 = 15_000;

thread_local! {
    static CLIENT: RefCell<Client> = RefCell::default();
}

#[derive(Default)]
struct Client {
    /// Until the head is sent.
    out: Option<ResponseOutparam>,
    /// From then on. The stream must go before its body.
    body: Option<(OutputStream, OutgoingBody)>,
    /// The head of a stream that is to be kept alive.
    live: Option<Headers>,
    last_written: u64,
    deadline: u64,
}

impl Guest for Link {
    fn attach(out: ResponseOutparam, timeout_ms: u64) {
        let deadline = now().saturating_add(nanoseconds(timeout_ms));
        CLIENT.set(Client { out: Some(out), last_written: now(), deadline, ..Client::default() });
    }

    fn keep_alive(headers: Headers) {
        CLIENT.with_borrow_mut(|client| client.live = Some(headers));
    }

    fn has_head() -> bool {
        CLIENT.with_borrow(|client| client.out.is_none())
    }

    fn head(status: u16, headers: Headers) {
        CLIENT.with_borrow_mut(|client| client.head(status, &headers));
    }

    fn write(bytes: Vec<u8>) -> bool {
        CLIENT.with_borrow_mut(|client| client.write(&bytes).is_some())
    }

    fn end(whole: bool) {
        if let Some((stream, body)) = CLIENT.take().body.filter(|_| whole) {
            drop(stream);
            OutgoingBody::finish(body, None).ok();
        }
    }
}

/// Whether the client is still there, which can't be known before the head is sent. It gets a ping if one is due.
pub fn is_connected() -> bool {
    CLIENT.with_borrow_mut(|client| match &client.live {
        Some(headers) if now() - client.last_written >= nanoseconds(PING_MS) => {
            client.head(200, &headers.clone());
            client.write(b": ping\n\n").is_some()
        }
        _ => client.body.as_ref().is_none_or(|(stream, _)| stream.check_write().is_ok()),
    })
}

impl Client {
    fn head(&mut self, status: u16, headers: &Headers) -> Option<()> {
        let out = self.out.take()?;
        let response = OutgoingResponse::new(Fields::from_list(headers).ok()?);
        response.set_status_code(status).ok()?;
        let body = response.body().ok()?;
        ResponseOutparam::set(out, Ok(response));
        self.body = Some((body.write().ok()?, body));
        Some(())
    }

    fn write(&mut self, mut bytes: &[u8]) -> Option<()> {
        let (stream, _) = self.body.as_ref()?;
        while !bytes.is_empty() {
            let (first, rest) = bytes.split_at(self.room(stream)?.min(bytes.len() as u64) as usize);
            stream.write(first).ok()?;
            bytes = rest;
        }
        stream.flush().ok()?;
        self.room(stream)?;
        self.last_written = now();
        Some(())
    }

    /// Waits until the stream takes more, which is also when a flush is complete.
    fn room(&self, stream: &OutputStream) -> Option<u64> {
        loop {
            match stream.check_write().ok()? {
                0 if now() >= self.deadline => return None,
                0 => {
                    poll(&[&stream.subscribe(), &subscribe_instant(self.deadline)]);
                }
                room => return Some(room),
            }
        }
    }
}
