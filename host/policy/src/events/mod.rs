//! The checks on an adapter's events.

mod checker;
mod due;
mod text;

pub use checker::{BatchOutcome, EventChecker, Lifted};
pub use text::{is_unprintable, printable, violation};
