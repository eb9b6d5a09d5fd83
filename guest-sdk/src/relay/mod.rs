//! Passing a client's request to a vendor of the same wire, and the vendor's answer back.
//!
//! An adapter changes what its vendor would refuse in the [`RelayRequest`](crate::RelayRequest), and gives it to
//! [`Job::relay`](crate::Job::relay) with a [`Watcher`]. That reads only what the host must know of the answer, so a
//! field or an event that it has never met arrives all the same.

mod answer;
mod document;
mod error;
mod key;
mod request;

pub use answer::{Status, Watcher};
pub use document::Document;
pub(crate) use error::keep_vendor_error;
pub use key::JsonKey;
pub use request::Defaults;

use crate::Error;

/// The error with which an adapter asks for the request again, translated. It must come before any content.
pub fn decline(reason: &str) -> Error {
    Error::unsupported(format!("the request can't be relayed: {reason}"))
}
