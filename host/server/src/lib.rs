//! Serves a [`Provider`](tolmach_core::Provider) to OpenAI's, Anthropic's and Google's clients.
//!
//! ```no_run
//! # use tolmach_core::{FnProvider, text_events};
//! # use tolmach_server::{Backend, Server, ServerConfig};
//! # async fn serve() -> Result<(), Box<dyn std::error::Error>> {
//! let provider = FnProvider::new("fake", |_job, _options| text_events("fake", "Hello!"));
//! let server = Server::new(Backend::new(provider), ServerConfig::default());
//! server.listen("127.0.0.1:8080".parse()?)?.run(std::future::pending()).await;
//! # Ok(())
//! # }
//! ```
//!
//! A [`Server`] is also a tower `Service` of `http` requests, so it can be mounted in a server of your own: with axum,
//! `Router::new().nest_service("/llm", server)`. Limits on connections and headers are then that server's business.
//! In WebAssembly it is only that: it has no listener, store, metrics or traces.

#![cfg_attr(not(test), deny(clippy::panic, clippy::unwrap_used))]
#![cfg_attr(target_arch = "wasm32", allow(dead_code, reason = "only the metrics and traces read some fields"))]

mod access;
mod admission;
mod backend;
mod call;
mod config;
mod cors;
mod endpoint;
mod handle;
mod key;
mod limits;
mod memory;
mod places;
#[cfg_attr(not(target_arch = "wasm32"), path = "native/mod.rs")]
#[cfg_attr(target_arch = "wasm32", path = "edge.rs")]
mod platform;
mod record;
mod request;
mod response;
mod server;
mod summary;
mod writer;

pub use backend::{Backend, Breaker, ConfiguredProvider};
pub use config::ServerConfig;
pub use cors::{InvalidOrigin, Origin};
pub use key::ClientKey;
pub use limits::{KeyBudget, KeyRate};
#[cfg(not(target_arch = "wasm32"))]
pub use platform::{Listener, ServeError, TlsError, TlsFiles};
pub use response::ResponseBody;
pub use server::Server;
#[cfg(not(target_arch = "wasm32"))]
pub use tolmach_store as store;
