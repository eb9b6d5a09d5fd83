//! What a token server answers.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use http::{Response, StatusCode, header};
use serde_json::Value;
use tolmach_core::{Error, ErrorCode};

use super::template::Placeholder;
use crate::{Secret, gate::retry_after, printable, scrub_masked};

/// Where servers explain a refusal, the most telling first.
const REASON_FIELDS: [&str; 4] = ["error_description", "errorMessage", "message", "error"];
/// As seconds this is in the year 5138, and as milliseconds in 1973.
const MIN_EPOCH_MILLISECONDS: f64 = 1e11;

/// A short-lived credential.
#[derive(Clone, Debug)]
pub struct Token {
    /// What the vendor gets.
    pub secret: Secret,
    /// How long it lasts from now, if its server said.
    pub lifetime: Option<Duration>,
}

impl Token {
    /// Reads the answer to an exchange of `key`. An error quotes only the server's reason, with no key in it.
    pub fn read(response: &Response<Bytes>, key: &Secret, now: SystemTime) -> Result<Self, Error> {
        let body = response.body().strip_prefix("\u{feff}".as_bytes()).unwrap_or(response.body());
        let answer: Value = serde_json::from_slice(body).unwrap_or_default();
        let text = answer.get("access_token").and_then(Value::as_str).filter(|_| response.status().is_success());
        let Some(text) = text else {
            let mut error = refusal(response.status(), reason(&answer, key));
            error.retry_after = retry_after(response.headers(), now);
            return Err(error);
        };
        let unusable = |_| Error::new(ErrorCode::BadResponse, "its `access_token` is empty, too long or not ASCII");
        let secret = hiding_basic(Secret::new(text).map_err(unusable)?, key);
        // The server's own clock is the one that its times refer to.
        let date = response.headers().get(header::DATE).and_then(|date| date.to_str().ok());
        let now = date.and_then(|date| httpdate::parse_http_date(date).ok()).unwrap_or(now);
        Ok(Self { secret, lifetime: lifetime(&answer, now) })
    }

    /// The code of a failure in which a token server answered with this status.
    pub fn failure_code(status: StatusCode) -> ErrorCode {
        match status.as_u16() {
            429 => ErrorCode::RateLimit,
            408 | 500.. => ErrorCode::Unavailable,
            400.. => ErrorCode::Auth,
            _ => ErrorCode::BadResponse,
        }
    }
}

fn refusal(status: StatusCode, reason: Option<String>) -> Error {
    let what = match status {
        _ if status.is_success() => "its answer has no `access_token`".into(),
        _ if status.is_redirection() => format!("it answered {status}, and redirects are not followed"),
        _ => format!("it answered {status}"),
    };
    let message = reason.map_or_else(|| what.clone(), |reason| format!("{what}: {reason}"));
    Error::new(Token::failure_code(status), message)
}

fn reason(answer: &Value, key: &Secret) -> Option<String> {
    let mut reason = REASON_FIELDS.iter().find_map(|name| answer.get(name)?.as_str())?.to_owned();
    // A scrubber passes over a short secret, but this text is no answer that must stay as it is.
    for placeholder in [Placeholder::Basic, Placeholder::Key, Placeholder::Secret] {
        if let Some(secret) = placeholder.value(key, 0).filter(|secret| !secret.is_empty()) {
            reason = reason.replace(&secret, "***");
        }
    }
    let mut reason = reason.into_bytes();
    scrub_masked(&mut reason, StatusCode::UNAUTHORIZED, &hiding_basic(key.clone(), key));
    Some(printable(&String::from_utf8_lossy(&reason)))
}

fn hiding_basic(secret: Secret, key: &Secret) -> Secret {
    let basic = Placeholder::Basic.value(key, 0).and_then(|basic| Secret::new(&basic).ok());
    basic.iter().fold(secret, |secret, basic| secret.also_hiding(basic))
}

fn lifetime(answer: &Value, now: SystemTime) -> Option<Duration> {
    let number = |name: &str| {
        let value = answer.get(name)?;
        value.as_f64().or_else(|| value.as_str()?.parse().ok())
    };
    let until_expiry = || {
        let time = number("expires_at")?;
        let seconds = if time >= MIN_EPOCH_MILLISECONDS { time / 1000.0 } else { time };
        Some(seconds - now.duration_since(UNIX_EPOCH).ok()?.as_secs_f64())
    };
    Duration::try_from_secs_f64(number("expires_in").or_else(until_expiry)?).ok().filter(|time| !time.is_zero())
}
