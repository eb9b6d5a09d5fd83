//! SigV4, for a request that a runtime will send.

use std::time::SystemTime;

use http::{HeaderMap, HeaderValue};
use tolmach_policy::{Fault, Outgoing, sign_v4};

pub fn signed(mut request: Outgoing, body: &[u8]) -> Result<Outgoing, Fault> {
    request.headers = with_repeats_joined(&request.headers);
    sign_v4(&mut request, &[body], SystemTime::now())?;
    Ok(request)
}

/// `fetch` would join them with a space that the signature lacks.
fn with_repeats_joined(headers: &HeaderMap) -> HeaderMap {
    let joined = |name| {
        let values: Vec<_> = headers.get_all(name).iter().map(HeaderValue::as_bytes).collect();
        HeaderValue::try_from(values.join(&b',')).ok()
    };
    headers.keys().filter_map(|name| Some((name.clone(), joined(name)?))).collect()
}
