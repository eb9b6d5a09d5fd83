//! The HTTP client that all calls share. It follows no redirects and decodes nothing.
//!
//! `client` takes a connection (`http1` or `http2`) from the `pool`, or has `dial` open one. It sends an `upload` on it
//! and gives back a `download`, which returns the connection to the pool. It is built on bare connections, since
//! a ready-made client would neither join an HTTP/1 body's chunks nor pool by the addresses that a request may reach.

mod client;
mod dial;
mod download;
mod http1;
mod http2;
mod inbox;
mod options;
mod pool;
mod proxy;
mod silence;
mod socket;
mod tls;
mod upload;

pub use client::Network;
pub(crate) use download::Download;
pub use options::{InvalidNetwork, NetworkOptions, Resolver, StandIn};
pub(crate) use silence::Unanswered;
pub(crate) use upload::{Upload, UploadBuilder};
