//! Which headers go out, and which come back.

use http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};

use crate::{Denial, Secret, denial::quoted, scrub_masked};

/// What every adapter may set.
const ALLOWED: &[&str] = &["accept", "accept-language", "content-type", "idempotency-key", "user-agent"];

/// What no grant can allow: credentials, framing, routing, and ways to get an answer that can't be scrubbed.
const RESERVED: &[&str] = &[
    "accept-charset",
    "accept-encoding",
    "authorization",
    "connection",
    "cookie",
    "expect",
    "forwarded",
    "host",
    "if-range",
    "range",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "x-http-method",
    "x-http-method-override",
    "x-method-override",
    "x-original-url",
    "x-rewrite-url",
];
const RESERVED_PREFIXES: &[&str] = &["proxy-", "x-forwarded-"];

pub(crate) fn is_reserved(name: &HeaderName, key_header: Option<&HeaderName>) -> bool {
    RESERVED.contains(&name.as_str())
        || RESERVED_PREFIXES.iter().any(|prefix| name.as_str().starts_with(prefix))
        || key_header == Some(name)
}

/// Checks an adapter's headers, and takes out those that the host sets to the same effect.
pub(crate) fn check(headers: &mut HeaderMap, granted: &[HeaderName], key: Option<&HeaderName>) -> Result<(), Denial> {
    headers.remove(header::CONTENT_LENGTH);
    if headers.get_all(header::ACCEPT_ENCODING).iter().all(|value| value == "identity") {
        headers.remove(header::ACCEPT_ENCODING);
    }
    match headers.keys().find(|name| !ALLOWED.contains(&name.as_str()) && !granted.contains(name)) {
        None => Ok(()),
        Some(name) if is_reserved(name, key) && name.as_str().len() < 100 => Err(Denial::ReservedHeader(name.clone())),
        Some(name) => Err(Denial::Header(quoted(name.as_str()))),
    }
}

/// Whether a response's body is compressed, so that a key in it would go unseen.
pub fn is_encoded(headers: &HeaderMap) -> bool {
    let is_not =
        |name, plain: &[u8]| headers.get_all(name).iter().any(|value| !value.as_bytes().eq_ignore_ascii_case(plain));
    is_not(header::CONTENT_ENCODING, b"identity") || is_not(header::TRANSFER_ENCODING, b"chunked")
}

/// Takes cookies and the key out of a response's headers.
pub fn scrub_headers(headers: &mut HeaderMap, status: StatusCode, key: Option<&Secret>) {
    headers.remove(header::SET_COOKIE);
    let Some(key) = key else { return };
    let named_after_key: Vec<_> = headers.keys().filter(|name| key.is_in_lowercase(name.as_str())).cloned().collect();
    for name in named_after_key {
        headers.remove(name);
    }
    for value in headers.values_mut() {
        if key.is_in(value.as_bytes()) || !status.is_success() {
            let mut text = value.as_bytes().to_vec();
            scrub_masked(&mut text, status, key);
            *value = HeaderValue::from_bytes(&text).unwrap_or(HeaderValue::from_static(""));
        }
    }
}
