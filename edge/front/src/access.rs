//! Who is served. The front can't see where it listens, so it never assumes that only friends can reach it.

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tolmach_dialect::Failure;

use crate::{bindings::wasi::http::types::IncomingRequest, request::header, variable};

pub fn admit(request: &IncomingRequest) -> Result<(), Failure> {
    match (variable("TOLMACH_CLIENT_KEY"), variable("TOLMACH_NO_CLIENT_KEY").as_deref()) {
        (Some(key), _) => check_key(request, &key),
        (None, Some("true")) => check_not_a_form(request),
        (None, _) => {
            let message = "nobody is served until TOLMACH_CLIENT_KEY is set, or TOLMACH_NO_CLIENT_KEY=true if \
                           something in front checks the clients";
            Err(Failure::new(500, "invalid_config", message))
        }
    }
}

fn check_key(request: &IncomingRequest, key: &str) -> Result<(), Failure> {
    let authorization = header(request, "authorization").unwrap_or_default();
    let bearer = authorization.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    // Digests have one length, so the comparison's time tells nothing of the key's.
    let digest = |key: &str| Sha256::digest(key.trim());
    let message = match bearer {
        Some((_, given)) if digest(given).as_slice().ct_eq(digest(key).as_slice()).into() => return Ok(()),
        Some(_) => "the key is not this server's",
        None => "a key is required, as `Authorization: Bearer KEY`",
    };
    Err(Failure::new(401, "invalid_api_key", message))
}

/// Any web page can make a browser post a form or plain text, but JSON only with the server's consent.
fn check_not_a_form(request: &IncomingRequest) -> Result<(), Failure> {
    let is_json = header(request, "content-type").is_some_and(|kind| kind.starts_with("application/json"));
    if is_json || header(request, "origin").is_none() {
        return Ok(());
    }
    Err(Failure::new(403, "forbidden", "with no client key, a request from a web page must be `application/json`"))
}
