//! The response to the client.

use crate::{
    bindings::wasi::{
        clocks::monotonic_clock::{now, subscribe_duration, subscribe_instant},
        http::types::{Fields, OutgoingBody, OutgoingResponse, ResponseOutparam},
        io::{poll::poll, streams::OutputStream},
    },
    nanoseconds,
};

/// How long a client may read nothing.
const MAX_STALL_MS: u64 = 120_000;
/// How long the runtime gets to send the end of a response, before a trap tears its connection down.
const LINGER_MS: u64 = 50;

#[derive(Default)]
pub struct Response {
    /// Until the head is sent.
    out: Option<ResponseOutparam>,
    /// From then on. The stream must go before its body.
    body: Option<(OutputStream, OutgoingBody)>,
}

impl Response {
    pub fn new(out: ResponseOutparam) -> Self {
        Self { out: Some(out), body: None }
    }

    /// `headers` are pairs in JSON.
    pub fn head(&mut self, status: u32, headers: &[u8]) -> Option<()> {
        let fields = Fields::new();
        for (name, value) in serde_json::from_slice::<Vec<(String, String)>>(headers).ok()? {
            // A runtime keeps some headers for itself.
            fields.append(&name, value.as_bytes()).ok();
        }
        let response = OutgoingResponse::new(fields);
        response.set_status_code(status.try_into().ok()?).ok()?;
        let body = response.body().ok()?;
        ResponseOutparam::set(self.out.take()?, Ok(response));
        self.body = Some((body.write().ok()?, body));
        Some(())
    }

    /// Gives nothing if the client has gone.
    pub fn write(&mut self, mut bytes: &[u8]) -> Option<()> {
        let (stream, _) = self.body.as_ref()?;
        while !bytes.is_empty() {
            let (first, rest) = bytes.split_at(room(stream)?.min(bytes.len() as u64) as usize);
            stream.write(first).ok()?;
            bytes = rest;
        }
        stream.flush().ok()?;
        room(stream).map(drop)
    }

    pub fn finish(&mut self) {
        if let Some((stream, body)) = self.body.take() {
            drop(stream);
            OutgoingBody::finish(body, None).ok();
        }
    }

    pub fn linger(&self) {
        subscribe_duration(nanoseconds(LINGER_MS)).block();
    }

    /// It can't be known before the head is sent.
    pub fn has_client_gone(&self) -> bool {
        self.body.as_ref().is_some_and(|(stream, _)| stream.check_write().is_err())
    }
}

/// Waits until the stream takes more, which is also when a flush is complete.
fn room(stream: &OutputStream) -> Option<u64> {
    let deadline = now() + nanoseconds(MAX_STALL_MS);
    loop {
        match stream.check_write().ok()? {
            0 if now() >= deadline => return None,
            0 => {
                poll(&[&stream.subscribe(), &subscribe_instant(deadline)]);
            }
            room => return Some(room),
        }
    }
}
