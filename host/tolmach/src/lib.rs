//! One API to every model vendor, with each adapter in a WebAssembly sandbox.
//!
//! ```no_run
#![doc = include_str!("../examples/stream.rs")]
//! ```
//!
//! A [`Host`] holds the providers of a [`Config`], and is itself a [`Provider`]. It installs no logger and no
//! allocator. The only signal handlers are wasmtime's, which turn an adapter's faults into errors and pass all
//! others on.
//!
//! | Cargo feature | What it adds | Default |
//! |---|---|---|
//! | `adapters` | Every usual bundled adapter | yes |
//! | `openai`, `echo`, … | One bundled adapter, with its presets | through `adapters` |
//! | `tokenizer` | Local token counts, for providers that give none | yes |
//! | `sigv4` | `auth: sigv4`, which signs requests for AWS | through `bedrock` |
//! | `identity` | The machine's identity in place of a key: `aws-identity`, `entra-identity` and `google-identity` | no |
//! | `local` | The adapter that runs a small model itself, and the module `models` | no |
//! | `agent` | The agent loop, as the module `agent` | no |
//! | `server` | The HTTP server, as the module `server` | no |

pub mod bundled;
mod config;
mod document;
mod host;
#[cfg(feature = "tokenizer")]
mod tokenizer;
pub mod uploads;

pub use config::{
    AdapterConfig, AdapterGrant, Config, ConfigError, ConfigFile, Environment, Problem, ProblemKind, ProviderConfig,
};
#[cfg(feature = "local")]
pub use host::LocalModel;
pub use host::{Factory, Host, HostBuilder, Unpacked};
#[cfg(feature = "tokenizer")]
pub use tokenizer::{Tokenizer, TokenizerFile, Tokenizers};
#[cfg(feature = "agent")]
pub use tolmach_agent as agent;
pub use tolmach_catalog as catalog;
pub use tolmach_core::Destination;
#[doc(hidden)]
pub use tolmach_core::with_sampling;
pub use tolmach_core::{
    Abandoned, Answer, Attempt, BlockEnd, BlockKind, Blocking, BlockingEvents, Body, CacheHint, CallOptions,
    CancellationToken, Capture, Citation, Content, Custom, Delivery, Done, EmbeddingRequest, Error, ErrorCode,
    ErrorDetails, ErrorScope, Event, EventOrder, EventStream, Exchange, Extra, FactsSource, Finish, FinishReason,
    FnProvider, Function, History, ImageRequest, Job, JobKind, Json, LaterSystem, Media, MediaSource, MemoryBudget,
    MemoryShare, Message, Model, ModelFacts, OrderError, Part, PriceTier, Prices, Profile, Progress, Provider, Ranked,
    ReasoningMode, Refused, Registration, Registry, Replay, Request, RerankRequest, Reservation, ResponseFormat,
    Result, Role, SandboxReport, Schema, Segment, Setting, SpeechRequest, Started, TokenCount, Tool, ToolCall,
    ToolChoice, ToolKind, ToolOutput, ToolResult, Transcript, TranscriptionRequest, Usage, Warning, WireCondition,
    WireNeed, async_trait, capability, lenient, root_cause, text_events,
};
pub use tolmach_core::{
    ExtraOf, Extras, LogitBias, Logprob, Sampling, Span, TopLogprob, VendorsOwn, Word, citations_in,
};
#[cfg(feature = "local")]
pub use tolmach_local as models;
pub use tolmach_policy::{Allow, AllowRule, Auth, BaseUrl, FixedHeaders, Proxies, Secret, SigV4, TokenExchange};
pub use tolmach_router::{self as router, RouteConfig, Router};
pub use tolmach_sandbox::{
    self as sandbox, CompileHelper, Defaults, Digest, Limits, Timeouts,
    egress::{KeyFile, KeySource, Network, NetworkOptions, Resolver},
    run_compile_helper,
};
#[cfg(feature = "server")]
pub use tolmach_server as server;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/guides/embedding.md")]
struct ManualsExamples;

#[cfg(all(doctest, feature = "agent"))]
#[doc = include_str!("../../../docs/guides/routing.md")]
#[doc = include_str!("../../../docs/guides/agent.md")]
struct RoutingAndAgentExamples;
