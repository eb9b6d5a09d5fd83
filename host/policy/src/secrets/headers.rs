//! Takes the key out of a response's headers.

use http::{HeaderMap, HeaderValue, StatusCode, header};

use super::{masked::scrub_masked, secret::Secret};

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
