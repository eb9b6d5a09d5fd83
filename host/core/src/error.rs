//! Why calls fail.

use std::{
    fmt,
    ops::{Deref, DerefMut},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use crate::{
    Attempt, Extra,
    report::{from_optional_ms, to_optional_ms},
};

/// The result of a call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How vendors say that they don't take a signature, or that one is missing.
const SIGNATURE_REFUSALS: [&str; 7] = [
    "signature",
    "bound to a different conversation",
    "encrypted content",
    "encrypted_content",
    "redacted_thinking",
    "'reasoning'",
    "id 'rs_",
];

macro_rules! error_codes {
    ($($(#[$doc:meta])* $case:ident = $name:literal,)*) => {
        /// The stable name of a failure.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[non_exhaustive]
        pub enum ErrorCode {
            $($(#[$doc])* #[serde(rename = $name)] $case,)*
        }

        impl ErrorCode {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$case,)*];

            /// Its name, such as `rate-limit`.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$case => $name,)*
                }
            }
        }
    };
}

error_codes! {
    /// The vendor is down or overloaded, or the connection broke.
    Unavailable = "unavailable",
    /// A deadline passed.
    Timeout = "timeout",
    /// The answer breaks the vendor's protocol, or ends too soon.
    BadResponse = "bad-response",
    /// The account is sending too much.
    RateLimit = "rate-limit",
    /// The key is missing, wrong or not allowed to do this.
    Auth = "auth",
    /// Money or a daily allowance has run out.
    Quota = "quota",
    /// The vendor has no such model.
    ModelNotFound = "model-not-found",
    /// The prompt doesn't fit the model.
    ContextLength = "context-length",
    /// The request needs something that the provider can't do.
    Unsupported = "unsupported",
    /// The request is wrong.
    InvalidRequest = "invalid-request",
    /// The vendor refused the prompt.
    ContentFilter = "content-filter",
    /// The provider's settings are wrong.
    InvalidConfig = "invalid-config",
    /// No route, provider or type has that name.
    ProviderNotFound = "provider-not-found",
    /// The caller gave up.
    Cancelled = "cancelled",
    /// The adapter tried something outside its grant.
    Denied = "denied",
    /// The adapter ran for longer than its fuel allows.
    FuelExhausted = "fuel-exhausted",
    /// The adapter needed more memory than it may have.
    MemoryExceeded = "memory-exceeded",
    /// The adapter trapped or exited.
    AdapterCrashed = "adapter-crashed",
    /// The adapter broke the contract.
    ContractViolation = "contract-violation",
    /// The host's memory budget has no room for the call. It says nothing of the provider.
    Overloaded = "overloaded",
}

impl ErrorCode {
    /// The code of this name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|code| code.as_str() == name)
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

/// A failed call. It never holds a key or a raw body. Its fields are those of [`ErrorDetails`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(inline))]
#[error("{}: {}", .0.code, .0.message)]
pub struct Error(Box<ErrorDetails>);

/// The fields of an [`Error`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ErrorDetails {
    /// What kind of failure it is.
    pub code: ErrorCode,
    /// A short explanation for people.
    pub message: String,
    /// The vendor's HTTP status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http_status: Option<u16>,
    /// The vendor's own code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vendor_code: Option<String>,
    /// The vendor's id for the request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<String>,
    /// How long to wait before trying again.
    #[serde(rename = "retry_after_ms", serialize_with = "to_optional_ms", deserialize_with = "from_optional_ms")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<u64>"))]
    pub retry_after: Option<Duration>,
    /// The vendor said, with `x-should-retry: false`, that the same request would fail again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_final: bool,
    /// Every attempt that was made, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempt>,
    /// What else the adapter said.
    #[serde(default, skip_serializing_if = "Extra::is_empty")]
    pub extra: Extra,
    /// What the failure is evidence about, if the provider knows. Otherwise the router judges by the code and status.
    #[serde(skip)]
    pub scope: Option<ErrorScope>,
    /// How far the vendor may have come with the job.
    #[serde(skip)]
    pub delivery: Delivery,
}

/// What a failure is evidence about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorScope {
    /// Only this call: its input, its caller, or a shortage in this process.
    Call,
    /// The model that was asked for.
    Model,
    /// Every model of the provider: its address, its key or its account.
    Provider,
}

/// How far a vendor may have come with a job that failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delivery {
    /// It refused the job, or never got it.
    #[default]
    NotTaken,
    /// It may have begun a stream, which ends with its connection.
    Interrupted,
    /// It may do the whole job and charge for it, so the job must not be sent there again.
    MaybeDone,
}

impl Error {
    /// An error with only a code and a message.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self(Box::new(ErrorDetails {
            code,
            message: message.into(),
            http_status: None,
            vendor_code: None,
            request_id: None,
            retry_after: None,
            is_final: false,
            attempts: Vec::new(),
            extra: Extra::new(),
            scope: None,
            delivery: Delivery::NotTaken,
        }))
    }

    /// The same error, with a time to wait.
    #[must_use]
    pub fn with_retry_after(mut self, wait: Duration) -> Self {
        self.retry_after = Some(wait);
        self
    }

    /// Whether the vendor refused the request for the signed or encrypted reasoning in its history.
    pub fn refuses_signature(&self) -> bool {
        let is_refusal = matches!(self.http_status, Some(400 | 403 | 404 | 422));
        let is_callers = matches!(self.code, ErrorCode::InvalidRequest | ErrorCode::ModelNotFound);
        let message = self.message.to_ascii_lowercase();
        is_refusal && is_callers && SIGNATURE_REFUSALS.iter().any(|words| message.contains(words))
    }
}

impl Deref for Error {
    type Target = ErrorDetails;

    fn deref(&self) -> &ErrorDetails {
        &self.0
    }
}

impl DerefMut for Error {
    fn deref_mut(&mut self) -> &mut ErrorDetails {
        &mut self.0
    }
}

/// The innermost error says what happened; those around it say only where.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source()).last().map(ToString::to_string).unwrap_or_default()
}
