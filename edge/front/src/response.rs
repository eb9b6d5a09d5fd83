//! From events or a failure to a response.

use tolmach_dialect::{Failure, Reply, warning_headers};
use tolmach_edge_caller::Events;

use crate::{
    DIALECT,
    bindings::tolmach::edge::client::{self, Headers},
};

pub struct Responder {
    id: String,
    headers: Headers,
}

impl Responder {
    pub fn new(id: String) -> Self {
        Self { headers: vec![("x-request-id".into(), id.clone().into())], id }
    }

    pub fn header(&mut self, name: &str, value: &str) {
        self.headers.push((name.into(), value.into()));
    }

    pub fn json(mut self, status: u16, body: &[u8]) {
        self.header("content-type", "application/json");
        self.header("content-length", &body.len().to_string());
        client::head(status, &self.headers);
        client::end(client::write(body));
    }

    pub fn fail(mut self, failure: &Failure) {
        failure.headers().for_each(|(name, value)| self.header(name, &value));
        let body = DIALECT.error_body(failure, &self.id);
        self.json(failure.status, &body);
    }

    /// Holds the head back until it is known whether the response is an error, or the link has had to send it.
    pub fn stream(self, mut events: Events, mut reply: Reply) {
        if reply.can_ping() {
            client::keep_alive(&self.head_of(&reply));
        }
        let mut out = Vec::new();
        while !reply.is_ready()
            && let Some(batch) = events.next()
        {
            if client::has_head() {
                reply.ping(&mut out);
            }
            if let Err(error) = reply.write(batch, &mut out) {
                return self.fail(&DIALECT.failure(&error));
            }
        }
        client::head(200, &self.head_of(&reply));
        let whole = client::write(&out)
            && events.all(|batch| {
                out.clear();
                reply.write(batch, &mut out).is_ok() && client::write(&out)
            });
        client::end(whole);
    }

    fn head_of(&self, reply: &Reply) -> Headers {
        // The last two keep proxies from holding a stream back.
        let fixed =
            [("content-type", reply.content_type()), ("cache-control", "no-cache"), ("x-accel-buffering", "no")];
        let warnings = warning_headers(reply.answer()).map(|warning| ("x-tolmach-warning".into(), warning.into()));
        let fixed = fixed.into_iter().map(|(name, value)| (name.into(), value.into()));
        fixed.chain(warnings).chain(self.headers.clone()).collect()
    }
}
