//! Failures, and how a vendor's errors become them.

mod classify;
#[cfg(test)]
mod tests;
mod vendor;

use std::ops::{Deref, DerefMut};

pub use vendor::VendorError;
pub(crate) use vendor::tree;

use crate::{ErrorCode, Extra, Failure};

/// The result of an adapter's functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A [`Failure`] behind a pointer, which keeps results small. It derefs to the failure's fields.
#[derive(Clone, Debug, PartialEq)]
pub struct Error(Box<Failure>);

impl Error {
    /// A failure with a sentence for people, which is never a raw body.
    #[cold]
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self(Box::new(Failure {
            code,
            message: message.into(),
            http_status: None,
            vendor_code: None,
            request_id: None,
            retry_after_ms: None,
            extra: Extra::new(),
        }))
    }

    /// The request needs something that the adapter or the vendor can't do.
    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Unsupported, message)
    }

    /// The request is wrong for any vendor.
    pub fn invalid_request(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::InvalidRequest, message)
    }

    /// The answer breaks the vendor's protocol.
    pub fn bad_response(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::BadResponse, message)
    }

    /// Adds the vendor's own code.
    #[must_use]
    pub fn vendor_code(mut self, code: &str) -> Self {
        self.0.vendor_code = Some(code.into());
        self
    }

    pub(crate) fn connection_broke() -> Self {
        Self::new(ErrorCode::Unavailable, "the connection to the vendor broke")
    }
}

impl Deref for Error {
    type Target = Failure;

    fn deref(&self) -> &Failure {
        &self.0
    }
}

impl DerefMut for Error {
    fn deref_mut(&mut self) -> &mut Failure {
        &mut self.0
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        *error.0
    }
}

pub(crate) fn shorten(mut text: String, max_bytes: usize) -> String {
    if text.len() > max_bytes {
        text.truncate(text.floor_char_boundary(max_bytes));
        text.push('…');
    }
    text
}
