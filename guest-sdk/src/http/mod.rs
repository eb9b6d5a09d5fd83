//! Requests to the vendor and its responses.

mod io;
mod multipart;
mod payload;
mod request;

pub(crate) use io::{Incoming, Transport, into_text, join};
pub use io::{Io, Page, Response};
pub use multipart::Form;
pub(crate) use payload::Mark;
pub use payload::Payload;
pub use request::{Request, escape, is_plain_name};
