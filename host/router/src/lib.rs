//! Retries, fallback and load balancing over tolmach providers.
//!
//! A [`Router`] is one [`Provider`](tolmach_core::Provider) over many. It reads a job's model as the name of a
//! route or a provider, puts the candidates in order, and tries them until one gives content. From then on it only
//! passes events through.
//!
//! ```
//! # use std::sync::Arc;
//! # use tolmach_core::{Error, ErrorCode, Request};
//! # use tolmach_core::{FnProvider, Provider, text_events};
//! # use tolmach_router::{Router, Routing};
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let router = Router::builder(Routing::default())
//!     .provider("down", Arc::new(FnProvider::new("down", |_, _| Error::new(ErrorCode::Unavailable, "overloaded"))))
//!     .provider("up", Arc::new(FnProvider::new("up", |_, _| text_events("up", "Hello!"))))
//!     .build()?;
//! let answer = router.generate(Request::prompt("Hi")).answer().await?;
//! assert_eq!((answer.text().as_str(), answer.attempts.len()), ("Hello!", 2));
//! # Ok(()) }
//! ```

mod builder;
mod call;
mod config;
mod health;
mod peers;
mod redact;
mod route;
mod router;
mod sessions;
mod strategy;
mod target;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use builder::RouterBuilder;
pub use config::{BreakerConfig, ProviderRouting, RateConfig, RouteConfig, Routing, RoutingProblem, RoutingProblems};
pub use health::{BreakerState, ModelStatus, ProviderStatus};
pub use peers::{Peers, RatePermits, SharedPermit, SharedRate};
pub use redact::{Redaction, Redactor};
pub use router::{Router, WeakRouter};
pub use strategy::{Candidate, Choice, Strategy, Tier};
pub use tolmach_core::pair_tool_calls;

/// Every lock here guards counters that stay usable whatever panicked.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
