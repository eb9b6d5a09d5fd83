//! What is read from a request.

use tolmach_dialect::Failure;

use crate::bindings::wasi::{
    clocks::monotonic_clock::subscribe_duration,
    http::types::IncomingRequest,
    io::{poll::poll, streams::StreamError},
};

// The defaults of `tolmach serve`.
const MAX_BODY_MIB: usize = 64;
const MAX_BODY_SECONDS: u64 = 120;

pub fn header(request: &IncomingRequest, name: &str) -> Option<String> {
    String::from_utf8(request.headers().get(name).into_iter().next()?).ok()
}

/// Reads a whole body, within the limits on its size and time.
pub fn body(request: &IncomingRequest) -> Result<Vec<u8>, Failure> {
    if header(request, "content-encoding").is_some_and(|encoding| encoding != "identity") {
        return Err(Failure::new(415, "unsupported_encoding", "compressed request bodies are not supported"));
    }
    let declared = header(request, "content-length").and_then(|length| length.parse().ok()).unwrap_or(0_u64);
    let broken = |()| Failure::new(400, "invalid_request", "the body is broken or was cut short");
    let body = request.consume().map_err(broken)?;
    let stream = body.stream().map_err(broken)?;
    let readable = stream.subscribe();
    let timer = subscribe_duration(MAX_BODY_SECONDS * 1_000_000_000);
    let mut bytes = Vec::new();
    while declared.max(bytes.len() as u64) <= (MAX_BODY_MIB << 20) as u64 {
        if poll(&[&timer, &readable]).contains(&0) {
            return Err(Failure::new(408, "request_timeout", format!("the body took over {MAX_BODY_SECONDS}s")));
        }
        match stream.read(1 << 20) {
            Ok(more) => bytes.extend(more),
            Err(StreamError::Closed) => return Ok(bytes),
            Err(StreamError::LastOperationFailed(_)) => return Err(broken(())),
        }
    }
    Err(Failure::new(413, "request_too_large", format!("the body is over {MAX_BODY_MIB} MiB")))
}
