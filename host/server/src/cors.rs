//! Lets the web pages of listed origins call the server.

use std::str::FromStr;

use http::{HeaderMap, HeaderValue, Method, Response, Uri, header, request::Parts};
use serde::{Deserialize, Serialize};

use crate::{ResponseBody, response};

/// The most that Chromium keeps a preflight's answer for.
const MAX_AGE_SECONDS: HeaderValue = HeaderValue::from_static("7200");

/// Where a web page comes from, such as `https://app.example.com`, spelled as browsers send it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(String);

/// A text that is not an [`Origin`].
#[derive(Debug, thiserror::Error)]
#[error("expected an origin such as `https://app.example.com` or `http://localhost:5173`, with no path and no `*`")]
#[non_exhaustive]
pub struct InvalidOrigin;

impl FromStr for Origin {
    type Err = InvalidOrigin;

    fn from_str(text: &str) -> Result<Self, InvalidOrigin> {
        let text = text.trim().to_ascii_lowercase();
        let (scheme, authority) = text.split_once("://").ok_or(InvalidOrigin)?;
        let authority = authority.strip_suffix('/').unwrap_or(authority);
        let uri: Uri = text.parse().map_err(|_| InvalidOrigin)?;
        let host = uri.host().filter(|host| !host.is_empty() && !host.contains('*')).ok_or(InvalidOrigin)?;
        let port = match authority.strip_prefix(host).ok_or(InvalidOrigin)? {
            "" => None,
            rest => Some(rest.strip_prefix(':').and_then(|port| port.parse::<u16>().ok()).ok_or(InvalidOrigin)?),
        };
        Ok(Self(match (scheme, port) {
            (_, None) | ("http", Some(80)) | ("https", Some(443)) => format!("{scheme}://{host}"),
            (_, Some(port)) => format!("{scheme}://{host}:{port}"),
        }))
    }
}

impl TryFrom<String> for Origin {
    type Error = InvalidOrigin;

    fn try_from(text: String) -> Result<Self, InvalidOrigin> {
        text.parse()
    }
}

/// The origin of the page that made a request, if it is one of these.
pub fn listed_origin<'a>(headers: &'a HeaderMap, origins: &[Origin]) -> Option<&'a HeaderValue> {
    headers.get(header::ORIGIN).filter(|given| origins.iter().any(|origin| origin.0 == **given))
}

/// What a response tells the browser.
pub enum Cors {
    /// No origin is listed.
    Off,
    Unlisted,
    Listed(HeaderValue),
}

impl Cors {
    pub fn of(head: &Parts, origins: &[Origin]) -> Self {
        if origins.is_empty() {
            return Self::Off;
        }
        // A clone would keep the connection's buffer for as long as the call takes.
        let copy = |origin: &HeaderValue| HeaderValue::from_bytes(origin.as_bytes()).ok();
        listed_origin(&head.headers, origins).and_then(copy).map_or(Self::Unlisted, Self::Listed)
    }

    /// Answers a browser that asks whether it may send a request. It asks with no key.
    pub fn preflight(&self, head: &Parts) -> Option<Response<ResponseBody>> {
        if !matches!(self, Self::Listed(_)) || head.method != Method::OPTIONS {
            return None;
        }
        let mut response = response::empty();
        let headers = response.headers_mut();
        headers.insert(header::ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("GET, POST"));
        headers.insert(header::ACCESS_CONTROL_MAX_AGE, MAX_AGE_SECONDS);
        // SDKs add headers in every release, and `*` would not cover `Authorization`.
        for names in head.headers.get_all(header::ACCESS_CONTROL_REQUEST_HEADERS) {
            headers.append(header::ACCESS_CONTROL_ALLOW_HEADERS, names.clone());
        }
        Some(response)
    }

    /// Lets a listed page read the response and all its headers.
    pub fn mark(self, mut response: Response<ResponseBody>) -> Response<ResponseBody> {
        let headers = response.headers_mut();
        if !matches!(self, Self::Off) {
            headers.append(header::VARY, HeaderValue::from_static("origin"));
        }
        if let Self::Listed(origin) = self {
            headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
            headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("*"));
        }
        response
    }
}
