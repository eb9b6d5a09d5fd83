//! A request to the vendor, as plain data.

use std::{borrow::Cow, fmt::Display, time::Duration};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::Payload;
use crate::{Config, DeferredRequest};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Makes any text safe as one segment of a path, or as a name or value in a query.
pub fn escape(text: &str) -> impl Display {
    utf8_percent_encode(text, RESERVED)
}

/// Whether a name can be one segment of a path as it is. The host denies some others even when they are escaped, which
/// would blame the adapter for a caller's typing mistake.
pub fn is_plain_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._@".contains(&byte))
}

/// A request to the vendor. The host adds the key, `Host` and `Content-Length`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Request {
    /// Such as `POST`.
    pub method: &'static str,
    /// The whole URL.
    pub url: String,
    /// Every header but the payload's `content-type`.
    pub headers: Vec<(Cow<'static, str>, String)>,
    /// The body.
    pub payload: Payload,
    /// When to give up on the whole response, sooner than the host would give up on the call.
    pub timeout: Option<Duration>,
}

impl Request {
    /// A request with no body to a whole URL. [`Config::get`] and [`Config::post`] start from the base URL.
    pub fn new(method: &'static str, url: String) -> Self {
        Self { method, url, headers: Vec::new(), payload: Payload::default(), timeout: None }
    }

    /// Adds a header, which the grant must allow.
    pub fn header(mut self, name: impl Into<Cow<'static, str>>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Adds an escaped query parameter, if it has a value.
    pub fn query(mut self, name: &str, value: Option<impl Display>) -> Self {
        if let Some(value) = value {
            let separator = if self.url.contains('?') { '&' } else { '?' };
            self.url += &format!("{separator}{}={}", escape(name), escape(&value.to_string()));
        }
        self
    }

    /// The headers as they are sent.
    pub fn all_headers(&self) -> impl Iterator<Item = (&str, &str)> {
        let content_type = self.payload.media_type.as_deref().map(|media_type| ("content-type", media_type));
        self.headers.iter().map(|(name, value)| (&**name, &**value)).chain(content_type)
    }
}

impl From<Request> for DeferredRequest {
    fn from(request: Request) -> Self {
        let headers = request.headers.into_iter().map(|(name, value)| (name.into(), value)).collect();
        Self { method: request.method.into(), url: request.url, headers }
    }
}

impl Config {
    /// The base URL with a path, which starts with a slash. Pass a caller's words in it through [`escape`].
    pub fn url(&self, path: &str) -> String {
        [self.base_url.as_deref().unwrap_or_default(), path].concat()
    }

    /// A `GET` of a path under the base URL.
    pub fn get(&self, path: &str) -> Request {
        Request::new("GET", self.url(path))
    }

    /// A `POST` to a path under the base URL.
    pub fn post(&self, path: &str, payload: Payload) -> Request {
        Request { payload, ..Request::new("POST", self.url(path)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_in_a_url_stays_text() {
        let request = Request::new("GET", format!("https://a.example/{}", escape("x/../y?z#é")))
            .query("after", Some("a&b=c d"))
            .query("absent", None::<u8>)
            .query("limit", Some(5));
        assert_eq!(request.url, "https://a.example/x%2F..%2Fy%3Fz%23%C3%A9?after=a%26b%3Dc%20d&limit=5");
    }
}
