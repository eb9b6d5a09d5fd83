//! The router over real adapters and sockets.

mod faults;
mod handoff;
mod waits;
