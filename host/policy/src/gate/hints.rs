//! What a response's head says about a failure.

use std::time::{Duration, SystemTime};

use http::{HeaderMap, HeaderValue, StatusCode, header};
use tolmach_core::Error;

const REQUEST_ID_HEADERS: [&str; 4] = ["x-request-id", "request-id", "x-amzn-requestid", "apim-request-id"];

/// The host reads these itself, so that adapters in every language get them right.
#[derive(Clone, Debug)]
pub struct Hints {
    status: StatusCode,
    request_id: Option<HeaderValue>,
    retry_after: Option<Duration>,
    is_final: bool,
}

impl Hints {
    pub fn read(status: StatusCode, headers: &HeaderMap, now: SystemTime) -> Self {
        let request_id = REQUEST_ID_HEADERS.iter().find_map(|name| headers.get(*name));
        // A copy, since the original would keep the connection's whole read buffer alive.
        let request_id = request_id.and_then(|id| HeaderValue::from_bytes(id.as_bytes()).ok());
        let has_failed = !status.is_success();
        let retry_after = if has_failed { retry_after(headers, now) } else { None };
        let is_final = has_failed && headers.get("x-should-retry").is_some_and(|value| value == "false");
        Self { status, request_id, retry_after, is_final }
    }

    /// Fills in what the adapter left out. A vendor's wait is never shortened.
    pub fn fill(&self, error: &mut Error) {
        error.http_status = error.http_status.or(Some(self.status.as_u16()));
        error.retry_after = error.retry_after.max(self.retry_after);
        error.is_final |= self.is_final;
        if error.request_id.is_none() {
            error.request_id = self.request_id.as_ref().and_then(|id| id.to_str().ok()).map(Into::into);
        }
    }
}

pub fn retry_after(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let text = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name, unit: f64| Duration::try_from_secs_f64(text(name)?.parse::<f64>().ok()? * unit).ok();
    let date = |name| httpdate::parse_http_date(text(name)?).ok();
    number("retry-after-ms", 0.001).or_else(|| number(header::RETRY_AFTER.as_str(), 1.0)).or_else(|| {
        // The vendor's own clock is the one that its date refers to.
        let now = date("date").unwrap_or(now);
        Some(date("retry-after")?.duration_since(now).unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_retry_after_is_read() {
        let cases: [(&[(&'static str, &'static str)], _); 7] = [
            (&[("retry-after", "7")], Some(7_000)),
            (&[("retry-after", "1.5")], Some(1_500)),
            (&[("retry-after", "7"), ("retry-after-ms", "250")], Some(250)),
            (
                &[("retry-after", "Sat, 02 Jan 2027 08:00:30 GMT"), ("date", "Sat, 02 Jan 2027 08:00:00 GMT")],
                Some(30_000),
            ),
            (&[("retry-after", "Thu, 01 Jan 1970 00:00:01 GMT")], Some(0)),
            (&[("retry-after", "-3")], None),
            (&[("retry-after", "NaN")], None),
        ];
        for (pairs, expected) in cases {
            let headers = pairs
                .iter()
                .map(|&(name, value)| (header::HeaderName::from_static(name), HeaderValue::from_static(value)));
            assert_eq!(
                retry_after(&headers.collect(), SystemTime::now()).map(|wait| wait.as_millis()),
                expected,
                "{pairs:?}"
            );
        }
    }
}
