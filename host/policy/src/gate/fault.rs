//! Why an exchange failed.

use std::{error::Error as StdError, time::Duration};

use tolmach_core::{Error, ErrorCode, ErrorScope, root_cause};

use crate::grant::Denial;

/// Why an exchange failed. It holds no key, no query and nothing of a body, which is why a cause is kept as text
/// that can be scrubbed, and not as a source.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Fault {
    #[error(transparent)]
    Denied(#[from] Denial),
    #[error("the adapter made more than {0} requests (`limits.requests`)")]
    TooManyRequests(u32),
    #[error("the adapter sent more than {} MiB (`limits.request_mib`)", .0 >> 20)]
    RequestTooLarge(u64),
    #[error("the vendor sent more than {} MiB (`limits.response_mib`)", .0 >> 20)]
    ResponseTooLarge(u64),
    #[error("the vendor compressed its answer unasked, so it can't be checked for the key")]
    Encoded,
    #[error("the request can't be signed: {0}")]
    Signing(&'static str),
    #[error("no connection to {origin} within {limit:?} (`timeouts.connect`)")]
    ConnectTimeout { origin: String, limit: Duration },
    #[error("the vendor's error did not arrive whole within {0:?} (`timeouts.read`)")]
    ReadTimeout(Duration),
    #[error("can't connect to {origin}: {cause}")]
    Connect { origin: String, cause: String },
    #[error("the connection to the vendor broke: {0}")]
    Broken(String),
    #[error("a pooled connection to the vendor had died: {0}")]
    Stale(String),
    #[error("this process can't open another connection: {0}")]
    Shortage(String),
    #[error("the request was given up before its body was complete")]
    Abandoned,
}

impl Fault {
    /// The code of a call that fails for this reason.
    pub fn code(&self) -> ErrorCode {
        match self {
            Self::Denied(_) | Self::TooManyRequests(_) | Self::RequestTooLarge(_) => ErrorCode::Denied,
            Self::ResponseTooLarge(_) | Self::Encoded => ErrorCode::BadResponse,
            Self::Signing(_) => ErrorCode::InvalidConfig,
            Self::ConnectTimeout { .. } | Self::ReadTimeout(_) => ErrorCode::Timeout,
            Self::Connect { .. } | Self::Broken(_) | Self::Stale(_) | Self::Shortage(_) | Self::Abandoned => {
                ErrorCode::Unavailable
            }
        }
    }

    /// What it is evidence about, where its code doesn't tell.
    pub fn scope(&self) -> Option<ErrorScope> {
        match self {
            Self::Connect { .. } | Self::ConnectTimeout { .. } => Some(ErrorScope::Provider),
            Self::Stale(_) | Self::Shortage(_) | Self::RequestTooLarge(_) | Self::ResponseTooLarge(_) => {
                Some(ErrorScope::Call)
            }
            _ => None,
        }
    }

    /// A connection that broke with this error.
    pub fn broken(error: impl StdError + 'static) -> Self {
        Self::Broken(root_cause(&error))
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let mut error = Self::new(fault.code(), fault.to_string());
        error.scope = fault.scope();
        error
    }
}
