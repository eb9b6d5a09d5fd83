//! `wasi:http`'s outgoing requests.

use std::cell::{Cell, RefCell};

use http::{HeaderMap, Uri, request::Parts};

use super::{fields::Headers, response::Awaiting, streams::Output};
use crate::{
    Guard,
    bindings::exports::wasi::{
        http::{
            outgoing_handler,
            types::{
                ErrorCode, Fields, FutureIncomingResponse, GuestOutgoingBody, GuestOutgoingRequest,
                GuestRequestOptions, Method, OutgoingBody, OutgoingRequest, RequestOptions, Scheme,
            },
        },
        io::streams::OutputStream,
    },
    call,
    exchange::Shared,
};

/// Longer than any path that the gate lets through.
const MAX_TEXT_BYTES: usize = 64 << 10;

pub struct Request {
    headers: HeaderMap,
    method: RefCell<Method>,
    scheme: RefCell<Option<Scheme>>,
    authority: RefCell<Option<String>>,
    target: RefCell<Option<String>>,
    exchange: Shared,
    body_taken: Cell<bool>,
}

impl outgoing_handler::Guest for Guard {
    fn handle(request: OutgoingRequest, _: Option<RequestOptions>) -> Result<FutureIncomingResponse, ErrorCode> {
        let request: Request = request.into_inner();
        let exchange = request.exchange.clone();
        let head = request.into_head().ok_or(ErrorCode::HttpRequestUriInvalid)?;
        let cleared = call::with(|call| call.check(head)).map_err(|_| ErrorCode::HttpRequestDenied)?;
        exchange.borrow_mut().start(cleared);
        Ok(FutureIncomingResponse::new(Awaiting { exchange, taken: false.into() }))
    }
}

impl Request {
    fn into_head(self) -> Option<Parts> {
        let scheme = self.scheme.into_inner();
        let scheme = match &scheme {
            Some(Scheme::Http) => "http",
            Some(Scheme::Https) | None => "https",
            Some(Scheme::Other(name)) => name,
        };
        let uri = Uri::builder().scheme(scheme).authority(self.authority.into_inner()?);
        let (mut head, ()) = http::Request::new(()).into_parts();
        head.uri = uri.path_and_query(self.target.into_inner().unwrap_or_default()).build().ok()?;
        head.method = match self.method.into_inner() {
            Method::Get => http::Method::GET,
            Method::Head => http::Method::HEAD,
            Method::Post => http::Method::POST,
            Method::Put => http::Method::PUT,
            Method::Delete => http::Method::DELETE,
            Method::Connect => http::Method::CONNECT,
            Method::Options => http::Method::OPTIONS,
            Method::Trace => http::Method::TRACE,
            Method::Patch => http::Method::PATCH,
            Method::Other(name) => name.parse().ok()?,
        };
        head.headers = self.headers;
        Some(head)
    }
}

/// A getter and a setter for each field. Only the length of the text in it is checked before the request is sent.
macro_rules! accessors {
    ($($get:ident, $set:ident: $field:ident: $type:ty $(, $pattern:pat => $text:ident)?;)*) => {$(
        fn $get(&self) -> $type {
            self.$field.borrow().clone()
        }

        fn $set(&self, value: $type) -> Result<(), ()> {
            $(if matches!(&value, $pattern if $text.len() > MAX_TEXT_BYTES) {
                return Err(());
            })?
            self.$field.replace(value);
            Ok(())
        }
    )*};
}

impl GuestOutgoingRequest for Request {
    fn new(headers: Fields) -> Self {
        Self {
            headers: headers.into_inner::<Headers>().map.into_inner(),
            method: Method::Get.into(),
            scheme: None.into(),
            authority: None.into(),
            target: None.into(),
            exchange: Shared::default(),
            body_taken: false.into(),
        }
    }

    fn body(&self) -> Result<OutgoingBody, ()> {
        if self.body_taken.replace(true) {
            return Err(());
        }
        self.exchange.borrow_mut().uploading = true;
        Ok(OutgoingBody::new(Upload(self.exchange.clone())))
    }

    fn headers(&self) -> Fields {
        Headers::view(&self.headers)
    }

    accessors! {
        method, set_method: method: Method, Method::Other(text) => text;
        scheme, set_scheme: scheme: Option<Scheme>, Some(Scheme::Other(text)) => text;
        authority, set_authority: authority: Option<String>, Some(text) => text;
        path_with_query, set_path_with_query: target: Option<String>, Some(text) => text;
    }
}

/// They are kept only to be read back: the provider's own timeouts hold.
#[derive(Default)]
pub struct Options {
    connect: RefCell<Option<u64>>,
    first_byte: RefCell<Option<u64>>,
    between_bytes: RefCell<Option<u64>>,
}

impl GuestRequestOptions for Options {
    fn new() -> Self {
        Self::default()
    }

    accessors! {
        connect_timeout, set_connect_timeout: connect: Option<u64>;
        first_byte_timeout, set_first_byte_timeout: first_byte: Option<u64>;
        between_bytes_timeout, set_between_bytes_timeout: between_bytes: Option<u64>;
    }
}

pub struct Upload(Shared);

impl GuestOutgoingBody for Upload {
    fn write(&self) -> Result<OutputStream, ()> {
        Ok(OutputStream::new(Output(Some(self.0.clone()))))
    }

    /// Trailers are never sent.
    fn finish(body: OutgoingBody, _: Option<Fields>) -> Result<(), ErrorCode> {
        body.get::<Self>().0.borrow_mut().end_upload(true);
        Ok(())
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        self.0.borrow_mut().end_upload(false);
    }
}
