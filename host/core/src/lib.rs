//! The data model of tolmach: requests, messages, events and errors.
//!
//! It does no I/O. The feature `provider` adds the `Provider` trait, which needs a Tokio runtime, except in
//! WebAssembly.

mod answer;
pub mod capability;
mod error;
mod event;
mod extras;
mod facts;
mod feature;
mod handoff;
mod history;
mod job;
mod json;
pub mod lenient;
mod media;
mod message;
mod model;
mod order;
mod pattern;
#[path = "../../../guest-sdk/src/portable/mod.rs"]
mod portable;
mod prices;
#[cfg(feature = "provider")]
mod provider;
mod relay;
mod report;
mod request;
#[cfg(feature = "schema")]
mod schema;
mod source;
mod tool;
mod usage;
mod written;

pub use answer::Answer;
pub use error::{Delivery, Error, ErrorCode, ErrorDetails, ErrorScope, Result, root_cause};
pub use event::{
    BlockEnd, BlockKind, Done, Event, Finish, FinishReason, Progress, Segment, Started, Transcript, Warning,
};
pub use extras::{ExtraOf, Extras, VendorsOwn};
pub use facts::{LaterSystem, ModelFacts, ReasoningMode, Refused, Setting, WireCondition, WireNeed};
pub use feature::Feature;
pub use handoff::pair_tool_calls;
pub use history::History;
pub use job::{
    Content, EmbeddingRequest, ImageRequest, Job, JobKind, RerankRequest, SpeechRequest, TranscriptionRequest,
};
pub use json::{Custom, Extra, Json, namespace};
pub use media::{Media, MediaSource};
pub use message::{Body, CacheHint, Citation, Message, Part, Replay, Role, citations_in};
pub use model::{Model, Profile, TokenCount};
pub use order::{EventOrder, OrderError};
pub use pattern::matches_pattern;
pub use portable::{LogitBias, Logprob, Ranked, RankingShape, Sampling, Span, TopLogprob, Word, keys};
pub use prices::{PriceTier, Prices};
#[cfg(feature = "provider")]
pub use provider::{
    Abandoned, CallOptions, CancellationToken, Capture, Destination, EventStream, Exchange, FnProvider,
    LARGE_INPUT_BYTES, MemoryBudget, MemoryShare, Provider, Registration, Registry, Reservation, async_trait,
    off_thread_if_large, text_events, time,
};
#[cfg(all(feature = "provider", not(target_arch = "wasm32")))]
pub use provider::{Blocking, BlockingEvents};
pub use relay::{ClientRequest, Endpoint, Recipient, Refusal, Relay, RelayedHead, WireRequest};
pub use report::{Attempt, SandboxReport};
pub use request::{Request, ResponseFormat, Schema};
pub use source::FactsSource;
pub use tool::{Function, Tool, ToolCall, ToolChoice, ToolKind, ToolOutput, ToolResult};
pub use usage::Usage;
