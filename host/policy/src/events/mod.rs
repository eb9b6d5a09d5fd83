//! The checks on an adapter's events.

mod checker;
mod due;
mod text;

pub use checker::{BatchOutcome, EventChecker};
pub use text::{is_unprintable, printable, violation};
