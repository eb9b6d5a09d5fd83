//! The conformance kit for tolmach adapters.
//!
//! A [`Case`] is a request, the vendor's side of it, and the answer. [`check`] replays cases through a sandboxed adapter,
//! derives harder ones from them, and holds the adapter to what it declares. No socket is opened, except by [`record`].

mod answer;
mod asked;
mod case;
mod checks;
mod harness;
mod pattern;
mod record;
mod report;
mod vendor;

pub use asked::asked_settings;
pub use case::{Case, CaseError};
pub use checks::{Depth, check};
pub use record::record;
pub use report::{Check, ERROR_IN_A_200, INTERLEAVED_BLOCKS, Report};
