#![doc = include_str!("../README.md")]

#![allow(unexpected_cfgs, reason = "`portable` is shared with `tolmach-core`, which has the feature `schema`")]

mod adapter;
mod call;
pub mod claude;
#[doc(hidden)]
pub mod component;
mod contract;
mod error;
mod events;
mod facts;
mod framing;
mod history;
pub mod http;
mod job;
pub mod json;
pub mod media;
pub mod openai;
#[doc(hidden)]
pub mod options;
mod portable;
pub mod relay;
mod streamed;
#[cfg(feature = "template")]
pub mod template;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;

pub use adapter::{Adapter, Models, Tokens};
pub use component::bindings::{
    base::exports::tolmach::adapter::base::{Asks, Auth, Description, Problem},
    models::exports::tolmach::adapter::models::Model,
    relay::exports::tolmach::adapter::relay::RelayRequest,
    rerank::exports::tolmach::adapter::rerank::RerankRequest,
    types::tolmach::adapter::{
        common::{Config, Custom, ErrorCode, Extra, Failure},
        content::{
            Body, CacheHint, Citation, Media, MediaSource, Message, Part, Role, ToolCall, ToolOutput, ToolResult,
        },
        events::{
            Accepted, BlockEnd, BlockKind, BlockStart, BytesDelta, DeferredRequest, Event, Finish, FinishReason,
            MediaStart, Progress, Segment, Started, TextDelta, ToolCallStart, Transcript, Usage, Vector, Warning,
        },
        requests::{
            EmbeddingRequest, Function, ImageRequest, ResponseFormat, Schema, SpeechRequest, TextRequest, Tool,
            ToolChoice, ToolKind, TranscriptionRequest,
        },
    },
};
pub use contract::{JobRequest, TokenExchange};
pub use error::{Error, Result, VendorError};
pub use events::{Events, Key};
pub use facts::{ModelFacts, ReasoningMode};
pub use framing::{Frame, Framing, MAX_FRAME_BYTES};
pub use history::{CallIds, LaterSystem, ToolNames};
pub use job::{BatchLimit, Decoder, Job, Task, Vectors};
pub use options::Options;
pub use portable::{LogitBias, Logprob, Ranked, Sampling, Span, TopLogprob, Word};
pub use streamed::{Embedding, Image, Relay, Rerank, Speech, Text, Transcription};
pub use tolmach_sdk_derive::Options;
