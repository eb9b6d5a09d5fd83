//! Requests, exactly as they are asked for.

use serde::Deserialize;
use wasip2::{
    http::{
        outgoing_handler::handle,
        types::{
            Fields, FutureIncomingResponse, IncomingResponse, Method, OutgoingBody, OutgoingRequest, RequestOptions,
            Scheme,
        },
    },
    io::streams::OutputStream,
};

use crate::Config;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fetch {
    /// A method and a URL, or a path under the base URL.
    pub request: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
    /// Puts the response's status and headers into the answer.
    pub show_head: bool,
}

impl Fetch {
    pub fn chat(body: &str) -> Self {
        Self { request: "POST /chat".into(), body: body.into(), ..Self::default() }
    }

    /// Starts the request, and leaves its body open.
    pub fn open(&self, config: &Config) -> Option<(FutureIncomingResponse, OutgoingBody)> {
        let (method, target) = self.request.split_once(' ')?;
        let url = if target.starts_with('/') { config.base_url.clone()? + target } else { target.into() };
        let (scheme, rest) = url.split_once("://")?;
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));

        let headers: Vec<_> =
            self.headers.iter().map(|(name, value)| (name.clone(), value.clone().into_bytes())).collect();
        let request = OutgoingRequest::new(Fields::from_list(&headers).ok()?);
        request.set_method(&Method::Other(method.into())).ok()?;
        request.set_scheme(Some(&Scheme::Other(scheme.into()))).ok()?;
        request.set_authority(Some(authority)).ok()?;
        request.set_path_with_query(Some(path)).ok()?;
        let body = request.body().ok()?;

        let patience = RequestOptions::new();
        for set in [
            RequestOptions::set_connect_timeout,
            RequestOptions::set_first_byte_timeout,
            RequestOptions::set_between_bytes_timeout,
        ] {
            set(&patience, Some(u64::MAX)).ok()?;
        }
        Some((handle(request, Some(patience)).ok()?, body))
    }

    pub fn send(&self, config: &Config) -> Option<IncomingResponse> {
        let (response, body) = self.open(config)?;
        write(&body.write().ok()?, self.body.as_bytes());
        OutgoingBody::finish(body, None).ok()?;
        response.subscribe().block();
        response.get()?.ok()?.ok()
    }
}

pub fn write(stream: &OutputStream, mut bytes: &[u8]) -> Option<()> {
    while !bytes.is_empty() {
        stream.subscribe().block();
        let (now, later) = bytes.split_at(bytes.len().min(stream.check_write().ok()? as usize));
        stream.write(now).ok()?;
        bytes = later;
    }
    Some(())
}

/// The body as it arrives. It ends with `None` inside if the connection broke.
pub fn chunks(response: IncomingResponse) -> impl Iterator<Item = Option<String>> {
    let body = response.consume().expect("a body");
    // The stream stands first, since it must be dropped before its parents.
    let open = (body.stream().expect("a stream"), body, response);
    std::iter::from_fn(move || {
        let (stream, ..) = &open;
        match stream.blocking_read(1 << 16) {
            Ok(bytes) => Some(Some(String::from_utf8_lossy(&bytes).into())),
            Err(wasip2::io::streams::StreamError::Closed) => None,
            Err(_) => Some(None),
        }
    })
}
