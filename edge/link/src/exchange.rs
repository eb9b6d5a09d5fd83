//! One exchange over `wasi:http`, which never blocks. In each struct children come before the parents that they must
//! not outlive.

use crate::{
    bindings::{
        exports::tolmach::edge::transport::{Arrival, Head, Request},
        wasi::{
            http::{outgoing_handler::handle, types::*},
            io::streams::StreamError,
        },
    },
    nanoseconds,
};

const MAX_READ_BYTES: u64 = 64 * 1024;
const USER_AGENT: &str = concat!("tolmach/", env!("CARGO_PKG_VERSION"));

pub enum Exchange {
    Failed(ErrorCode),
    Sent { upload: Option<Upload>, answered: Pollable, future: FutureIncomingResponse },
    Answered { readable: Pollable, stream: InputStream, _parents: (IncomingBody, IncomingResponse) },
}

pub struct Upload {
    writable: Pollable,
    stream: OutputStream,
    body: OutgoingBody,
    bytes: Vec<u8>,
    written: usize,
}

impl Exchange {
    pub fn send(mut request: Request) -> Result<Self, ErrorCode> {
        if request.headers.iter().all(|(name, _)| name != "user-agent") {
            request.headers.push(("user-agent".into(), USER_AGENT.into()));
        }
        if !request.body.is_empty() {
            request.headers.push(("content-length".into(), request.body.len().to_string().into()));
        }
        let headers = Fields::from_list(&request.headers).map_err(|_| ErrorCode::HttpRequestDenied)?;
        let outgoing = OutgoingRequest::new(headers);
        let invalid = |()| ErrorCode::HttpRequestUriInvalid;
        outgoing.set_method(&Method::Other(request.method)).map_err(invalid)?;
        outgoing.set_scheme(Some(if request.secure { &Scheme::Https } else { &Scheme::Http })).map_err(invalid)?;
        outgoing.set_authority(Some(&request.authority)).map_err(invalid)?;
        outgoing.set_path_with_query(Some(&request.target)).map_err(invalid)?;

        // The guard keeps the other deadlines, so the runtime's own must not come first. A runtime may refuse them.
        let options = RequestOptions::new();
        options.set_connect_timeout(Some(nanoseconds(request.connect_ms))).ok();
        options.set_first_byte_timeout(Some(nanoseconds(request.total_ms))).ok();
        options.set_between_bytes_timeout(Some(nanoseconds(request.total_ms))).ok();

        let mut upload = None;
        if !request.body.is_empty() {
            let body = outgoing.body().map_err(invalid)?;
            let stream = body.write().map_err(invalid)?;
            upload = Some(Upload { writable: stream.subscribe(), stream, body, bytes: request.body, written: 0 });
        }
        let future = handle(outgoing, Some(options))?;
        Ok(Self::Sent { upload, answered: future.subscribe(), future })
    }

    pub fn pollables(&self) -> Vec<&Pollable> {
        match self {
            Self::Failed(_) => Vec::new(),
            Self::Sent { upload, answered, .. } => upload.iter().map(|it| &it.writable).chain([answered]).collect(),
            Self::Answered { readable, .. } => vec![readable],
        }
    }

    pub fn take(&mut self) -> Option<Arrival> {
        match self {
            Self::Failed(code) => Some(failure(code)),
            Self::Sent { upload, future, .. } => {
                *upload = upload.take().and_then(Upload::advance);
                let response = future.get()?.unwrap_or(Err(ErrorCode::ConnectionTerminated));
                Some(response.and_then(|response| self.receive(response)).unwrap_or_else(|code| failure(&code)))
            }
            Self::Answered { stream, .. } => match stream.read(MAX_READ_BYTES) {
                Ok(bytes) => (!bytes.is_empty()).then_some(Arrival::Data(bytes)),
                Err(StreamError::Closed) => Some(Arrival::End),
                Err(StreamError::LastOperationFailed(error)) => {
                    Some(failure(&http_error_code(&error).unwrap_or(ErrorCode::ConnectionTerminated)))
                }
            },
        }
    }

    fn receive(&mut self, response: IncomingResponse) -> Result<Arrival, ErrorCode> {
        let head = Head { status: response.status(), headers: response.headers().entries() };
        let body = response.consume().map_err(|()| ErrorCode::HttpResponseIncomplete)?;
        let stream = body.stream().map_err(|()| ErrorCode::HttpResponseIncomplete)?;
        *self = Self::Answered { readable: stream.subscribe(), stream, _parents: (body, response) };
        Ok(Arrival::Head(head))
    }
}

impl Upload {
    /// Writes what there is room for, and is gone when that was all. If it breaks, the response says why.
    fn advance(mut self) -> Option<Self> {
        while self.written < self.bytes.len() {
            let rest = &self.bytes[self.written..];
            let room = self.stream.check_write().ok()?.min(rest.len() as u64) as usize;
            if room == 0 {
                return Some(self);
            }
            self.stream.write(&rest[..room]).ok()?;
            self.written += room;
        }
        drop(self.writable);
        drop(self.stream);
        OutgoingBody::finish(self.body, None).ok();
        None
    }
}

fn failure(code: &ErrorCode) -> Arrival {
    match code {
        ErrorCode::ConnectionTimeout | ErrorCode::DnsTimeout => Arrival::ConnectTimeout,
        other => Arrival::Failed(format!("the runtime says {}", other.to_string().trim_start_matches("ErrorCode::"))),
    }
}
