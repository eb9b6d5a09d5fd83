//! From events or a failure to a response.

use std::time::Duration;

use tolmach_dialect::{Failure, Reply, warning_headers};
use tolmach_edge_caller::Events;

use crate::{
    DIALECT,
    bindings::{
        tolmach::edge::client,
        wasi::http::types::{Fields, OutgoingBody, OutgoingResponse, ResponseOutparam},
    },
};

pub struct Responder {
    out: ResponseOutparam,
    id: String,
    headers: Fields,
    /// How long the client may take to read the response.
    pub patience: Duration,
}

impl Responder {
    pub fn new(out: ResponseOutparam, id: String) -> Self {
        Self { out, id, headers: Fields::new(), patience: Duration::from_secs(120) }
    }

    pub fn header(&self, name: &str, value: &str) {
        self.headers.append(name, value.as_bytes()).ok();
    }

    pub fn json(self, status: u16, body: &[u8]) {
        self.header("content-type", "application/json");
        self.header("content-length", &body.len().to_string());
        self.send(status, &[], || client::write(body));
    }

    pub fn fail(self, failure: &Failure) {
        failure.headers().for_each(|(name, value)| self.header(name, &value));
        let body = DIALECT.error_body(failure, &self.id);
        self.json(failure.status, &body);
    }

    /// Holds the head back until it is known whether the response is an error.
    pub fn relay(self, mut events: Events, mut reply: Reply) {
        let mut out = Vec::new();
        while !reply.is_ready()
            && let Some(batch) = events.next()
        {
            if let Err(error) = reply.write(batch, &mut out) {
                return self.fail(&DIALECT.failure(&error));
            }
        }
        self.header("content-type", reply.content_type());
        warning_headers(reply.answer()).for_each(|warning| self.header("x-tolmach-warning", &warning));
        if !reply.is_ended() {
            self.header("cache-control", "no-cache");
            self.header("x-accel-buffering", "no");
        }
        let mut ping = Vec::new();
        reply.ping(&mut ping);
        self.send(200, &ping, || {
            client::write(&out)
                && events.all(|batch| {
                    out.clear();
                    reply.write(batch, &mut out).is_ok() && client::write(&out)
                })
        });
    }

    /// Sends the head, and ends the body cleanly if `write` wrote all of it.
    fn send(self, status: u16, ping: &[u8], write: impl FnOnce() -> bool) {
        self.header("x-request-id", &self.id);
        let response = OutgoingResponse::new(self.headers);
        response.set_status_code(status).expect("the dialect gives valid statuses");
        let body = response.body().expect("a new response has a body");
        ResponseOutparam::set(self.out, Ok(response));
        let patience = self.patience.as_millis().try_into().unwrap_or(u64::MAX);
        client::attach(body.write().expect("a new body has a stream"), ping, patience);
        let whole = write();
        client::detach();
        if whole {
            OutgoingBody::finish(body, None).ok();
        }
    }
}
