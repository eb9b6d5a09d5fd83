//! A scripted vendor on loopback, for tests.

pub mod hub;
pub mod openai;
mod reply;
mod tls;
mod turn;
#[cfg(unix)]
pub mod valkey;
mod vendor;

pub use reply::Reply;
pub use turn::{CHAT_WIRES, Turn};
pub use vendor::{MockVendor, Received};

/// A key that must never show up where an adapter or a caller can see it.
pub const CANARY_KEY: &str = "sk-canary-4Hq8vN2xZt7LmB5cWr9YdK3p";
