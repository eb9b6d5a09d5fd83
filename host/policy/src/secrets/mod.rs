//! Keys, and taking them out of whatever a vendor sends back.

mod headers;
mod masked;
mod scrub;
mod secret;

pub(crate) use headers::{is_encoded, scrub_headers};
pub use masked::scrub_masked;
pub use scrub::Scrubber;
pub(crate) use secret::percent_encoded;
pub use secret::{InvalidSecret, Secret};
