//! What operators' tools ask all day. It is not logged, and overload doesn't keep it out.

use std::sync::atomic::Ordering;

use http::{HeaderValue, Response, request::Parts};

use super::Platform;
use crate::{
    ResponseBody, access,
    endpoint::Endpoint,
    response::{self, TEXT},
    server::Generation,
};

const OPEN_METRICS: HeaderValue =
    HeaderValue::from_static("application/openmetrics-text; version=1.0.0; charset=utf-8");

/// Gives the metrics, and says if the server is not simply ready.
pub fn probe(
    platform: &Platform,
    current: &Generation,
    endpoint: Endpoint,
    head: &Parts,
) -> Option<Response<ResponseBody>> {
    match endpoint {
        Endpoint::Ready if platform.draining.load(Ordering::Relaxed) => Some(response::whole(503, TEXT, "draining\n")),
        // Calls go on, and a failure here would take every replica out of service at once.
        Endpoint::Ready if !platform.store.health().is_up() => {
            Some(response::whole(200, TEXT, "ok, but the store is down: limits are local\n"))
        }
        Endpoint::Metrics if access::admit(head, current).and_then(|key| access::authorize(key, endpoint)).is_ok() => {
            let metrics = platform.metrics.render(&(current.backend.breakers)(), &platform.store.health());
            Some(response::whole(200, OPEN_METRICS, metrics))
        }
        _ => None,
    }
}
