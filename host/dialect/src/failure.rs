//! Errors in each dialect's own shape and status, so that its SDKs raise the right class.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use tolmach_core::{Delivery, Error, ErrorCode};

use crate::{
    Dialect,
    write::{self, Entries, Record, raw, record},
};

/// The one code for every way in which an adapter misbehaves. The message says which.
const ADAPTER_FAILED: &str = "adapter_failed";

/// An error as a client sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// The HTTP status.
    pub status: u16,
    /// A name for programs: OpenAI's where it has one.
    pub code: &'static str,
    /// A sentence for people.
    pub message: String,
    /// For `Retry-After`.
    pub retry_after: Option<Duration>,
    /// For `x-should-retry`, which the official SDKs obey.
    pub should_retry: bool,
    vendor: Option<Box<VendorWords>>,
}

/// What a vendor of the client's own wire called its error. The client gets these in place of the dialect's words.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
struct VendorWords {
    #[serde(rename = "type")]
    kind: Option<String>,
    /// A word or a number.
    code: Option<Value>,
    param: Option<String>,
    status: Option<Value>,
}

impl VendorWords {
    /// The most bytes of them all.
    const MAX_BYTES: usize = 1024;

    /// A refused key is the operator's business, and in the vendor's words the client would think it its own.
    fn of(error: &Error) -> Option<Box<Self>> {
        let words = error.extra.get("tolmach/vendor-error").filter(|words| words.as_str().len() <= Self::MAX_BYTES)?;
        words.parse().ok().filter(|_| error.code != ErrorCode::Auth)
    }
}

impl Failure {
    /// A refusal that trying again won't change.
    pub fn new(status: u16, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into(), retry_after: None, should_retry: false, vendor: None }
    }

    /// The same failure, worth trying again after a wait.
    #[must_use]
    pub fn retry_after(self, wait: Duration) -> Self {
        Self { retry_after: Some(wait), should_retry: true, ..self }
    }

    /// The headers that tell a client whether, when and how to try again.
    pub fn headers(&self) -> impl Iterator<Item = (&'static str, String)> {
        let wait = self.retry_after.map(|wait| u64::try_from(wait.as_millis()).unwrap_or(u64::MAX));
        let headers = [
            ("x-should-retry", Some(self.should_retry.to_string())),
            ("retry-after", wait.map(|milliseconds| milliseconds.div_ceil(1000).to_string())),
            ("retry-after-ms", wait.map(|milliseconds| milliseconds.to_string())),
            ("www-authenticate", (self.status == 401).then(|| "Bearer".into())),
        ];
        headers.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }

    /// The `error` object of OpenAI's dialect.
    pub(crate) fn for_openai(&self) -> Record<impl Entries> {
        let kind = match self.status {
            _ if self.code == "insufficient_quota" => self.code,
            401 => "authentication_error",
            403 => "permission_error",
            429 => "rate_limit_error",
            500.. => "server_error",
            _ => "invalid_request_error",
        };
        let vendor = self.vendor.as_deref();
        record! {
            "message": &self.message,
            "type": vendor.and_then(|vendor| vendor.kind.as_deref()).unwrap_or(kind),
            "param": vendor.and_then(|vendor| vendor.param.as_deref()),
            "code": self.openai_code(),
        }
    }

    pub(crate) fn openai_code(&self) -> Value {
        self.vendor.as_ref().and_then(|vendor| vendor.code.clone()).unwrap_or_else(|| self.code.into())
    }

    /// The `error` object of Anthropic's dialect.
    pub(crate) fn for_anthropic(&self) -> Record<impl Entries> {
        let kind = match self.status {
            401 => "authentication_error",
            402 => "billing_error",
            403 => "permission_error",
            404 => "not_found_error",
            413 => "request_too_large",
            429 => "rate_limit_error",
            503 | 529 => "overloaded_error",
            504 => "timeout_error",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        let kind = self.vendor.as_ref().and_then(|vendor| vendor.kind.as_deref()).unwrap_or(kind);
        record! { "type": kind, "message": &self.message, "details": record! { "error_code": self.code } }
    }

    /// The `error` object of Gemini's dialect.
    pub(crate) fn for_gemini(&self) -> Record<impl Entries> {
        let status = match self.status {
            401 => "UNAUTHENTICATED",
            403 => "PERMISSION_DENIED",
            404 => "NOT_FOUND",
            405 | 426 => "UNIMPLEMENTED",
            408 | 504 => "DEADLINE_EXCEEDED",
            402 | 429 => "RESOURCE_EXHAUSTED",
            503 => "UNAVAILABLE",
            500.. => "INTERNAL",
            _ => "INVALID_ARGUMENT",
        };
        let status = self.vendor.as_ref().and_then(|vendor| vendor.status.as_ref()?.as_str()).unwrap_or(status);
        let cause = raw(&record! {
            "@type": "type.googleapis.com/google.rpc.ErrorInfo",
            "reason": self.code.to_ascii_uppercase(),
            "domain": "tolmach",
        });
        let wait = self.retry_after.map(|wait| {
            let delay = format!("{}s", wait.as_millis().div_ceil(1000));
            raw(&record! { "@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay })
        });
        let details: Vec<_> = [cause].into_iter().chain(wait).collect();
        record! { "code": self.status, "message": &self.message, "status": status, "details": details }
    }
}

impl Dialect {
    /// How a failed call looks to this dialect's clients.
    pub fn failure(self, error: &Error) -> Failure {
        let anthropic = self == Self::Anthropic;
        let (status, code) = match error.code {
            ErrorCode::InvalidRequest => (400, "invalid_request"),
            ErrorCode::Unsupported => (400, "unsupported"),
            ErrorCode::ContextLength => (400, "context_length_exceeded"),
            ErrorCode::ContentFilter => (400, "content_filter"),
            ErrorCode::Auth => (if error.http_status == Some(403) { 403 } else { 401 }, "provider_auth_failed"),
            ErrorCode::ModelNotFound | ErrorCode::ProviderNotFound => (404, "model_not_found"),
            ErrorCode::Quota => (if anthropic { 402 } else { 429 }, "insufficient_quota"),
            ErrorCode::RateLimit => (429, "rate_limit_exceeded"),
            ErrorCode::InvalidConfig => (500, "invalid_config"),
            ErrorCode::Unavailable => (if anthropic { 529 } else { 503 }, "unavailable"),
            ErrorCode::Overloaded => (503, "overloaded"),
            ErrorCode::Cancelled => (503, "cancelled"),
            ErrorCode::Timeout => (504, "timeout"),
            ErrorCode::BadResponse => (502, "bad_response"),
            _ => (502, ADAPTER_FAILED),
        };
        let message = match error.code {
            // Coding agents look for these words, and then shorten the conversation.
            ErrorCode::ContextLength if anthropic && !error.message.starts_with("prompt is too long") => {
                format!("prompt is too long: {}", error.message)
            }
            ErrorCode::Auth => format!("the gateway's key for the provider was refused, not yours: {}", error.message),
            _ if code == ADAPTER_FAILED => error.to_string(),
            _ => error.message.clone(),
        };
        let transient = error.delivery != Delivery::MaybeDone
            && matches!(
                error.code,
                ErrorCode::Unavailable
                    | ErrorCode::Timeout
                    | ErrorCode::BadResponse
                    | ErrorCode::RateLimit
                    | ErrorCode::Overloaded
            );
        // Where the router has tried again already, a client's retries would multiply its own.
        let should_retry = transient && !error.is_final && (error.retry_after.is_some() || error.attempts.len() <= 1);
        let vendor = VendorWords::of(error);
        let status = error.http_status.filter(|status| *status >= 400 && vendor.is_some()).unwrap_or(status);
        Failure { status, code, message, retry_after: error.retry_after, should_retry, vendor }
    }

    /// Writes the event that ends a stream in failure.
    pub(crate) fn write_error(self, error: &Error, out: &mut Vec<u8>) {
        let failure = self.failure(error);
        match self {
            // Its SDKs raise on any event that has an `error`.
            Self::OpenAi => write::data(out, &record! { "error": failure.for_openai() }),
            Self::Anthropic => write::event(out, "error", record! { "error": failure.for_anthropic() }),
            // Google sends its errors outside any event. The SDK in Gemini CLI raises only on that, and a strict reader
            // of events sees only the event.
            Self::Gemini => {
                let chunk = record! { "error": failure.for_gemini() };
                write::data(out, &chunk);
                write::json(out, &chunk);
                out.push(b'\n');
            }
        }
    }

    /// What says "still here" in a stream, and nothing else.
    pub(crate) fn ping(self) -> &'static [u8] {
        match self {
            Self::OpenAi => b": ping\n\n",
            Self::Anthropic => b"event: ping\ndata: {\"type\":\"ping\"}\n\n",
            // Its SDKs take a comment for a broken chunk.
            Self::Gemini => b"\n\n",
        }
    }

    /// The JSON body of an error response.
    pub fn error_body(self, failure: &Failure, request_id: &str) -> Vec<u8> {
        match self {
            Self::OpenAi => write::to_vec(&record! { "error": failure.for_openai() }),
            Self::Anthropic => {
                write::to_vec(&record! { "type": "error", "error": failure.for_anthropic(), "request_id": request_id })
            }
            Self::Gemini => write::to_vec(&record! { "error": failure.for_gemini() }),
        }
    }
}
