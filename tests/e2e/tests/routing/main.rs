//! The router over real adapters and sockets.

mod faults;
mod handoff;
#[cfg(unix)]
mod local;
mod waits;
