//! Who is served.

use std::net::IpAddr;

use http::{
    HeaderValue,
    header::{AUTHORIZATION, HOST, ORIGIN},
    request::Parts,
    uri::Authority,
};
use tolmach_dialect::{Dialect, Failure};

use crate::{ClientKey, cors, endpoint::Endpoint, key::KeyDigest, platform::today, request, server::Generation};

/// Admits a request, and gives its key if the server has keys.
pub fn admit<'a>(head: &Parts, current: &'a Generation) -> Result<Option<&'a ClientKey>, Failure> {
    if !current.config.keys.is_empty() {
        return presented_key(head, current).map(Some);
    }
    let config = &current.config;
    let is_from_unlisted_page =
        is_from_page(head) && cors::listed_origin(&head.headers, &config.cors_origins).is_none();
    if config.checked_upstream {
        return Ok(None);
    }
    if config.serves_any_host && is_from_unlisted_page {
        return Err(Failure::new(403, "forbidden", "with no key, a web page must be listed in `server.cors_origins`"));
    }
    if is_from_unlisted_page || !(config.serves_any_host || names_this_machine(head)) {
        let message = "with no `server.keys`, only programs on this machine are served: the `Host` must be \
                       localhost or a loopback address, and a web page must be listed in `server.cors_origins`";
        return Err(Failure::new(403, "forbidden", message));
    }
    Ok(None)
}

/// Refuses a key that has expired, or that is not marked for what it asks.
pub fn authorize(key: Option<&ClientKey>, endpoint: Endpoint) -> Result<(), Failure> {
    let Some(key) = key else { return Ok(()) };
    if let Some(last_day) = key.expires.filter(|last_day| *last_day < today()) {
        return Err(Failure::new(401, "key_expired", format!("the key expired at the end of {last_day}, UTC")));
    }
    if endpoint == Endpoint::Metrics && !key.admin {
        return Err(Failure::new(403, "forbidden", "the metrics need a key with `admin: true`"));
    }
    Ok(())
}

fn presented_key<'a>(head: &Parts, current: &'a Generation) -> Result<&'a ClientKey, Failure> {
    let bearer = head.headers.get(AUTHORIZATION).and_then(|value| {
        let (scheme, key) = value.as_bytes().split_at_checked("Bearer ".len())?;
        scheme.eq_ignore_ascii_case(b"Bearer ").then_some(key)
    });
    let named = ["x-api-key", "x-goog-api-key"].into_iter().filter_map(|name| head.headers.get(name));
    // Proxies log addresses, so a key is taken from one only where the dialect has that custom.
    let in_query = request::parameter(&head.uri, "key");
    let in_query = in_query.filter(|_| Endpoint::at(head.uri.path()).dialect(head) == Dialect::Gemini);
    let presented = bearer.into_iter().chain(named.map(HeaderValue::as_bytes));
    let presented = presented.chain(in_query.as_deref().map(str::as_bytes));
    let mut message = "a key is required, as `Authorization: Bearer KEY`, `x-api-key: KEY` or `x-goog-api-key: KEY`";
    for digest in presented.filter(|key| !key.trim_ascii().is_empty()).map(KeyDigest::of) {
        match current.key(&digest) {
            Some(key) => return Ok(key),
            None => message = "the key is not one of this server's",
        }
    }
    Err(Failure::new(401, "invalid_api_key", message))
}

/// Browsers name the page on every POST. On a GET only `Sec-Fetch-Site` tells, which is `none` for a typed address.
fn is_from_page(head: &Parts) -> bool {
    head.headers.contains_key(ORIGIN) || head.headers.get("sec-fetch-site").is_some_and(|site| site != "none")
}

/// A page whose own name has been made to resolve to this machine still sends that name.
fn names_this_machine(head: &Parts) -> bool {
    let header = head.headers.get(HOST).map(|host| Authority::try_from(host.as_bytes()));
    let authority = match &header {
        Some(parsed) => parsed.as_ref().ok(),
        None => head.uri.authority(),
    };
    authority.filter(|authority| !authority.as_str().contains('@')).map(Authority::host).is_some_and(|host| {
        host.eq_ignore_ascii_case("localhost") || host.trim_matches(['[', ']']).parse().is_ok_and(is_loopback)
    })
}

pub fn is_loopback(address: IpAddr) -> bool {
    address.to_canonical().is_loopback()
}
