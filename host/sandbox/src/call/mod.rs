//! One call, from the caller's request to its terminal event.
//!
//! `tolmach-policy` decides what the adapter gets to see, a [`session`] holds the slot, the key and the deadlines, and
//! [`streamed`] or [`single`] talks to the instance. [`relayed`] chooses between relaying and translating.
//! [`signatures`] repeats a job whose signatures were refused, and [`mending`] one whose tuning values were.

mod clock;
mod failure;
mod mending;
mod output;
mod relayed;
mod session;
mod signatures;
mod single;
mod streamed;

pub use relayed::relay;
pub use session::supervise;
pub use signatures::stream;
pub use single::{count_tokens, exported, models};
