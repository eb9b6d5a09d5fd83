//! The transport of a component: `wasi:http` and the monotonic clock.

use std::time::Duration;

use wasip2::{
    clocks::monotonic_clock,
    http::{
        outgoing_handler,
        types::{
            self, Fields, FutureIncomingResponse, IncomingBody, IncomingResponse, Method, OutgoingBody,
            OutgoingRequest, Scheme,
        },
    },
    io::{
        poll::{self, Pollable},
        streams::{InputStream, OutputStream, StreamError},
    },
};

use crate::{
    Error, ErrorCode, Result,
    http::{Incoming, Payload, Request, Response, Transport},
};

/// The most that one read brings into memory.
const MAX_READ_BYTES: u64 = 64 << 10;

pub(super) struct Wasi;

impl Transport for Wasi {
    fn send(&mut self, request: Request) -> Result<Response> {
        let outgoing = head(&request)?;
        let timer = request.timeout.map(timer);
        let body = if request.payload.is_empty() { None } else { outgoing.body().ok() };
        let future = outgoing_handler::handle(outgoing, None).map_err(failed)?;
        if let Some(body) = body {
            // If the upload breaks, the response says why.
            let _ = upload(body, request.payload);
        }
        let ready = future.subscribe();
        wait(&ready, timer.as_ref())?;
        let response = future.get().and_then(Result::ok).ok_or_else(no_response)?.map_err(failed)?;
        let body = response.consume().map_err(|()| no_response())?;
        let stream = body.stream().map_err(|()| no_response())?;
        let download = Download { stream, _body: body, response, _ready: ready, _future: future, timer };
        Ok(Response { status: download.response.status(), incoming: Box::new(download) })
    }

    fn sleep(&mut self, time: Duration) {
        timer(time).block();
    }
}

fn timer(time: Duration) -> Pollable {
    monotonic_clock::subscribe_duration(time.as_nanos().try_into().unwrap_or(u64::MAX))
}

fn wait(ready: &Pollable, timer: Option<&Pollable>) -> Result<()> {
    match timer {
        None => ready.block(),
        Some(timer) if poll::poll(&[ready, timer]).contains(&0) => {}
        Some(_) => return Err(failed(types::ErrorCode::HttpResponseTimeout)),
    }
    Ok(())
}

fn head(request: &Request) -> Result<OutgoingRequest> {
    let bad_url = || Error::new(ErrorCode::InvalidConfig, "the base URL is missing, or the request's URL is not valid");
    let (scheme, rest) = match request.url.split_once("://") {
        Some(("https", rest)) => (Scheme::Https, rest),
        Some(("http", rest)) => (Scheme::Http, rest),
        _ => return Err(bad_url()),
    };
    let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    let method = match request.method {
        "GET" => Method::Get,
        "POST" => Method::Post,
        "PUT" => Method::Put,
        "DELETE" => Method::Delete,
        other => Method::Other(other.into()),
    };
    let headers: Vec<_> = request.all_headers().map(|(name, value)| (name.into(), value.into())).collect();
    let headers = Fields::from_list(&headers)
        .map_err(|_| Error::invalid_request("a request header has a name or a value that can't be sent"))?;
    let outgoing = OutgoingRequest::new(headers);
    outgoing
        .set_method(&method)
        .and_then(|()| outgoing.set_scheme(Some(&scheme)))
        .and_then(|()| outgoing.set_authority(Some(authority)))
        .and_then(|()| outgoing.set_path_with_query(Some(path)))
        .map_err(|()| bad_url())?;
    Ok(outgoing)
}

fn upload(body: OutgoingBody, payload: Payload) -> Option<()> {
    let stream = body.write().ok()?;
    for piece in payload.into_pieces() {
        write_all(&stream, &piece).ok()?;
    }
    drop(stream);
    OutgoingBody::finish(body, None).ok()
}

fn write_all(stream: &OutputStream, mut bytes: &[u8]) -> Result<(), StreamError> {
    while !bytes.is_empty() {
        match stream.check_write()?.min(bytes.len() as u64) {
            0 => stream.subscribe().block(),
            room => {
                let (now, later) = bytes.split_at(room as usize);
                stream.write(now)?;
                bytes = later;
            }
        }
    }
    Ok(())
}

/// Children come before their parents, which is the order in which they must drop. Each drop is a host call, so
/// they are kept: the last response of a call goes with its instance.
struct Download {
    stream: InputStream,
    _body: IncomingBody,
    response: IncomingResponse,
    _ready: Pollable,
    _future: FutureIncomingResponse,
    timer: Option<Pollable>,
}

impl Incoming for Download {
    fn header(&self, name: &str) -> Option<String> {
        String::from_utf8(self.response.headers().get(name).into_iter().next()?).ok()
    }

    fn read(&mut self) -> Result<Option<Vec<u8>>> {
        if self.timer.is_some() {
            wait(&self.stream.subscribe(), self.timer.as_ref())?;
        }
        match self.stream.blocking_read(MAX_READ_BYTES) {
            Ok(bytes) => Ok(Some(bytes)),
            Err(StreamError::Closed) => Ok(None),
            Err(StreamError::LastOperationFailed(error)) => {
                Err(types::http_error_code(&error).map_or_else(Error::connection_broke, failed))
            }
        }
    }
}

fn failed(code: types::ErrorCode) -> Error {
    use types::ErrorCode::*;
    let (code, message) = match &code {
        DnsTimeout | ConnectionTimeout => (ErrorCode::Timeout, "connecting to the vendor took too long"),
        ConnectionReadTimeout | ConnectionWriteTimeout | HttpResponseTimeout => {
            (ErrorCode::Timeout, "the vendor took too long")
        }
        DnsError(_) | DestinationNotFound => (ErrorCode::Unavailable, "the vendor's host name was not found"),
        ConnectionRefused => (ErrorCode::Unavailable, "the vendor refused the connection"),
        DestinationUnavailable | DestinationIpUnroutable => (ErrorCode::Unavailable, "the vendor can't be reached"),
        TlsCertificateError => (ErrorCode::Unavailable, "the vendor's certificate is not trusted"),
        TlsProtocolError | TlsAlertReceived(_) => (ErrorCode::Unavailable, "TLS with the vendor failed"),
        InternalError(Some(cause)) => (ErrorCode::Unavailable, cause.as_str()),
        _ => return Error::connection_broke(),
    };
    Error::new(code, message)
}

fn no_response() -> Error {
    Error::new(ErrorCode::Unavailable, "the host gave no response")
}
