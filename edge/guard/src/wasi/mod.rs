//! WASI's interfaces, as an adapter sees them.

mod cli;
mod fields;
mod filesystem;
mod http;
mod poll;
mod request;
mod response;
mod streams;

/// A resource that an adapter can never get.
pub enum Never {}
