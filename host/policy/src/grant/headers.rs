//! Which headers an adapter may send.

use http::{HeaderMap, HeaderName, header};

use super::denial::{Denial, quoted};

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

/// Whether the operator may give it a value. That may be a credential, but nothing that frames or routes a request.
pub(crate) fn is_operators_header(name: &HeaderName) -> bool {
    name == header::AUTHORIZATION || name != header::CONTENT_LENGTH && !is_reserved(name, None)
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
