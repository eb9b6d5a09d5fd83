//! Responses: their heads and their bodies.

use std::{
    fmt,
    pin::Pin,
    task::{Context, Poll},
};

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode, header};
use http_body::{Body, Frame, SizeHint};
use tolmach_core::{Answer, Error};
use tolmach_dialect::{Dialect, Failure};

use crate::{record::Record, summary::rounded, writer::ResponseWriter};

pub const JSON: HeaderValue = HeaderValue::from_static("application/json");
pub const TEXT: HeaderValue = HeaderValue::from_static("text/plain; charset=utf-8");

/// The body of a response. Dropping it cancels the call behind it.
pub struct ResponseBody {
    pub(crate) written: Bytes,
    /// What gives the rest, unless all has been written.
    pub(crate) rest: Option<Box<ResponseWriter>>,
}

impl Body for ResponseBody {
    type Data = Bytes;
    /// The call failed in the middle of audio, which has no other way to say so.
    type Error = Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Error>>> {
        if !self.written.is_empty() {
            return Poll::Ready(Some(Ok(Frame::data(std::mem::take(&mut self.written)))));
        }
        let Some(writer) = &mut self.rest else { return Poll::Ready(None) };
        let mut out = Vec::new();
        let result = std::task::ready!(writer.poll_write(context, &mut out));
        let frame = writer.frame(out);
        if writer.is_ended() {
            self.rest = None;
        }
        Poll::Ready(Some(result.map(|()| Frame::data(frame))))
    }

    fn is_end_stream(&self) -> bool {
        self.written.is_empty() && self.rest.is_none()
    }

    fn size_hint(&self) -> SizeHint {
        if self.rest.is_none() { SizeHint::with_exact(self.written.len() as u64) } else { SizeHint::new() }
    }
}

impl fmt::Debug for ResponseBody {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ResponseBody").finish_non_exhaustive()
    }
}

/// A response that is complete.
pub fn whole(status: u16, content_type: HeaderValue, body: impl Into<Bytes>) -> Response<ResponseBody> {
    let mut response = Response::new(ResponseBody { written: body.into(), rest: None });
    *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    response.headers_mut().insert(header::CONTENT_TYPE, content_type);
    response
}

pub fn empty() -> Response<ResponseBody> {
    let mut response = Response::new(ResponseBody { written: Bytes::new(), rest: None });
    *response.status_mut() = StatusCode::NO_CONTENT;
    response
}

/// The response to a request that is on record.
pub fn recorded(
    record: &mut Record,
    status: u16,
    content_type: HeaderValue,
    body: impl Into<Bytes>,
) -> Response<ResponseBody> {
    record.status = Some(status);
    let mut response = whole(status, content_type, body);
    set(response.headers_mut(), HeaderName::from_static("x-request-id"), &record.id);
    if record.dialect == Dialect::Anthropic {
        set(response.headers_mut(), HeaderName::from_static("request-id"), &record.id);
    }
    response
}

pub fn failed(record: &mut Record, failure: &Failure) -> Response<ResponseBody> {
    record.outcome = Some(failure.code);
    let body = record.dialect.error_body(failure, &record.id);
    let mut response = recorded(record, failure.status, JSON, body);
    let headers = response.headers_mut();
    failure.headers().for_each(|(name, value)| set(headers, HeaderName::from_static(name), &value));
    match failure.status {
        405 => set(headers, header::ALLOW, record.endpoint.method().as_str()),
        426 => set(headers, header::UPGRADE, "HTTP/1.1"),
        _ => {}
    }
    response
}

/// Says who is answering, what it cost if it has ended, and what is known by now not to be done as asked.
pub fn describe(headers: &mut HeaderMap, answer: &Answer) {
    if !answer.provider.is_empty() {
        set(headers, HeaderName::from_static("x-tolmach-provider"), &answer.provider);
    }
    if let Some(cost) = answer.cost_usd() {
        set(headers, HeaderName::from_static("x-tolmach-cost-usd"), &rounded(cost).to_string());
    }
    for warning in tolmach_dialect::warning_headers(answer) {
        set(headers, HeaderName::from_static("x-tolmach-warning"), &warning);
    }
}

/// Adds what a vendor of the client's own wire said in its head.
pub fn add_relayed(headers: &mut HeaderMap, relayed: &[(String, String)]) {
    for (name, value) in relayed {
        // This one is how the server's own log knows the request.
        let name = if name == "x-request-id" { "x-tolmach-vendor-request-id" } else { name };
        if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) {
            headers.insert(name, value);
        }
    }
}

/// Keeps proxies from holding a stream back.
pub fn mark_live(headers: &mut HeaderMap) {
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    headers.insert(HeaderName::from_static("x-accel-buffering"), HeaderValue::from_static("no"));
}

fn set(headers: &mut HeaderMap, name: HeaderName, value: &str) {
    if let Ok(value) = HeaderValue::from_str(value) {
        headers.append(name, value);
    }
}
