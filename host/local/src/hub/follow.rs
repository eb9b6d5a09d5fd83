//! When a hub's answer calls for another request.

use std::time::Duration;

use reqwest::{StatusCode, Url, header::HeaderMap};

/// Where a mirror may send a client for what it lacks.
const HUB_ORIGINS: [&str; 2] = ["https://huggingface.co", "https://hf.co"];
const MAX_RETRIES: u32 = 5;
/// The hub counts requests in windows of five minutes.
const MAX_WAIT_SECONDS: u64 = 300;

/// Where to ask next for a file's description.
pub fn redirect(url: &Url, status: StatusCode, headers: &HeaderMap) -> Option<Url> {
    // With this header the redirect is the description, and its target has only the bytes.
    if !status.is_redirection() || headers.contains_key("x-linked-etag") {
        return None;
    }
    let target = url.join(headers.get("location")?.to_str().ok()?).ok()?;
    let origin = target.origin();
    (origin == url.origin() || HUB_ORIGINS.contains(&origin.ascii_serialization().as_str())).then_some(target)
}

/// How long to wait before a request that met a rate limit is sent again.
pub fn retry_wait(status: StatusCode, headers: &HeaderMap, retries: u32) -> Option<Duration> {
    if status != StatusCode::TOO_MANY_REQUESTS || retries >= MAX_RETRIES {
        return None;
    }
    let header = |name| headers.get(name)?.to_str().ok();
    let reset = || header("ratelimit")?.split([';', ',']).find_map(|field| field.trim().strip_prefix("t="));
    let stated = header("retry-after").and_then(|seconds| seconds.parse().ok()).or_else(|| reset()?.parse().ok());
    let seconds = stated.unwrap_or(1 << retries);
    (seconds <= MAX_WAIT_SECONDS).then(|| Duration::from_secs(seconds))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(pairs: &[(&str, &str)]) -> HeaderMap {
        pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
    }

    #[test]
    fn a_redirect_is_followed_on_the_mirror_and_to_the_hub() {
        let mirror = Url::parse("https://mirror.example/a").unwrap();
        let next = |pairs: &[_]| redirect(&mirror, StatusCode::FOUND, &headers(pairs)).map(String::from);
        assert_eq!(next(&[("location", "/b")]).unwrap(), "https://mirror.example/b");
        assert_eq!(next(&[("location", "https://huggingface.co/b")]).unwrap(), "https://huggingface.co/b");
        assert_eq!(next(&[("location", "https://storage.example/b")]), None);
        assert_eq!(next(&[("location", "/b"), ("x-linked-etag", "abc")]), None);
    }

    #[test]
    fn a_rate_limit_is_waited_out_within_bounds() {
        let wait = |pairs: &[_], retries| {
            retry_wait(StatusCode::TOO_MANY_REQUESTS, &headers(pairs), retries).map(|wait| wait.as_secs())
        };
        assert_eq!(wait(&[("ratelimit", "\"api\";r=0;t=55")], 0), Some(55));
        assert_eq!(wait(&[("retry-after", "7")], 0), Some(7));
        assert_eq!(wait(&[("retry-after", "3600")], 0), None);
        assert_eq!([wait(&[], 2), wait(&[], 5)], [Some(4), None]);
    }
}
