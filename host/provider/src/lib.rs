//! The [`Provider`] trait of tolmach, its streams and its registry.
//!
//! A sandboxed adapter, a router and a closure are all providers, so they nest.

mod blocking;
mod capture;
mod closure;
mod options;
mod provider;
mod registry;
mod stream;

pub use async_trait::async_trait;
pub use blocking::{Blocking, BlockingEvents};
pub use capture::{Capture, Exchange};
pub use closure::{FnProvider, text_events};
pub use options::CallOptions;
pub use provider::Provider;
pub use registry::{Registration, Registry};
pub use stream::EventStream;
pub use tokio_util::sync::CancellationToken;
