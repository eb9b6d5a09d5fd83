//! What is read from the client's request.

use serde_json::{Map, Value, json};

use crate::bindings::{
    tolmach::edge::gateway::Input,
    wasi::{
        http::types::{IncomingBody, IncomingRequest, Method, Pollable},
        io::streams::{InputStream, StreamError},
    },
};

const MAX_READ_BYTES: u64 = 1 << 20;

/// The gateway's `Opening`, with the variables as its settings.
pub fn opening(request: &IncomingRequest) -> Vec<u8> {
    let variables = std::env::vars().filter(|(name, _)| name.starts_with("TOLMACH_"));
    let env: Map<_, _> = variables.map(|(name, value)| (name, Value::from(value))).collect();
    let headers = request.headers().entries().into_iter();
    let headers: Vec<_> = headers.map(|(name, value)| json!([name, String::from_utf8_lossy(&value)])).collect();
    let target = request.path_with_query().unwrap_or_default();
    let head = json!({ "method": name(&request.method()), "target": target, "headers": headers });
    json!({ "settings": { "env": env }, "work": { "http": head } }).to_string().into_bytes()
}

fn name(method: &Method) -> &str {
    match method {
        Method::Get => "GET",
        Method::Head => "HEAD",
        Method::Post => "POST",
        Method::Put => "PUT",
        Method::Delete => "DELETE",
        Method::Connect => "CONNECT",
        Method::Options => "OPTIONS",
        Method::Trace => "TRACE",
        Method::Patch => "PATCH",
        Method::Other(name) => name,
    }
}

/// Children come before the parents that they must not outlive.
pub struct Body {
    pub readable: Pollable,
    stream: InputStream,
    _parents: (IncomingBody, IncomingRequest),
}

impl Body {
    pub fn of(request: IncomingRequest) -> Option<Self> {
        let body = request.consume().ok()?;
        let stream = body.stream().ok()?;
        Some(Self { readable: stream.subscribe(), stream, _parents: (body, request) })
    }

    /// What has arrived, if anything.
    pub fn take(&self) -> Option<(Input, Vec<u8>)> {
        match self.stream.read(MAX_READ_BYTES) {
            Ok(bytes) => (!bytes.is_empty()).then_some((Input::Body, bytes)),
            Err(StreamError::Closed) => Some((Input::BodyEnd, Vec::new())),
            Err(StreamError::LastOperationFailed(_)) => Some((Input::BodyBroken, Vec::new())),
        }
    }
}
