//! Translates the APIs that clients already speak to and from tolmach's data model.
//!
//! It does no I/O and has no clock or randomness, so the HTTP server and the edge front share it. Each endpoint is a
//! function from a request's body to a [`Call`]: the job to run, and a [`Reply`] that turns its events into bytes.
//! [`Received::skim`] leaves that translation to whichever provider needs it, and relays for the others.
//!
//! ```
//! # use std::sync::Arc;
//! # use tolmach_core::{BlockKind, Event, FinishReason, Profile};
//! # use tolmach_dialect::{Context, Stamp, openai};
//! let stamp = Stamp { random: 7, unix_seconds: 0 };
//! let context = Context { stamp, profile: &|_| Ok(Arc::new(Profile::named("p"))) };
//! let mut call = openai::chat(br#"{"messages":[{"role":"user","content":"Hi"}]}"#, &context)?;
//!
//! // A provider answers `call.job` with events.
//! let events = vec![
//!     Event::BlockStart { index: 0, kind: BlockKind::Text },
//!     Event::Text { index: 0, text: "Hello!".into() },
//!     Event::block_end(0),
//!     Event::done(FinishReason::Stop),
//! ];
//! let mut body = Vec::new();
//! call.reply.write(events, &mut body)?;
//! assert!(String::from_utf8_lossy(&body).contains(r#""content":"Hello!""#));
//! # Ok::<(), tolmach_core::Error>(())
//! ```

#![cfg_attr(not(test), deny(clippy::panic, clippy::unwrap_used))]

pub mod anthropic;
mod api;
mod billing;
mod cache;
mod call;
mod extra;
mod failure;
pub mod gemini;
mod logprobs;
mod models;
pub mod openai;
mod read;
mod received;
mod relay;
mod reply;
mod rerank;
mod sampling;
mod seal;
mod vectors;
mod write;

pub use api::Api;
pub use call::{Call, Context, Stamp};
pub use failure::Failure;
pub use read::{MAX_DEPTH, MAX_VALUES};
pub use received::Received;
pub use relay::{Demands, OtherModel, RelayCall};
pub use reply::{Pieces, Reply, warning_headers};

/// A family of endpoints that share a shape for errors and for lists of models.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// OpenAI's.
    OpenAi,
    /// Anthropic's.
    Anthropic,
    /// Google's, of the Gemini API.
    Gemini,
}
