//! What the gateway and a sandbox's runner say to each other.
//!
//! It crosses as bytes, since in JavaScript the two are instantiated apart. Both are built together, so it may change.
#![cfg(target_arch = "wasm32")]

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tolmach_policy::{
    driver::Lowered,
    wit::{base, common, events::Event, models::Model, requests},
};

/// What the gateway asks. Each has the [`Reply`] of its name, or [`Reply::Stopped`].
#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Asks the adapter what it is, with the network shut.
    Describe(Box<Setup>),
    /// Starts a job. A streamed one gives its first events.
    Start(Box<Setup>, Box<Request>),
    /// Asks for more events, and starts the phase that has this place in `CallPhase::ALL`.
    Next(Option<u8>),
    /// Ends a job that has failed, and asks what the guard knows of it.
    End {
        /// The error.
        failure: Failure,
        /// Whether the adapter reported it, so that the guard may know better.
        is_adapters: bool,
    },
}

/// What the guard and the adapter are given for one run.
#[derive(Clone, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the guard's `configure` documents them")]
pub struct Setup {
    pub grant: String,
    pub timeouts: String,
    pub budget: String,
    pub base_url: Option<String>,
    pub key: Option<String>,
    pub fixed_headers: Option<String>,
    pub provider_type: String,
    pub options: String,
}

/// A job in the contract's types.
#[derive(Serialize, Deserialize)]
#[expect(missing_docs, reason = "the contract documents them")]
pub enum Request {
    Models,
    Tokens(requests::TextRequest),
    /// With its job's place in `JobKind::ALL`.
    Streamed(u8, Lowered),
}

/// What the runner answers. All that came from the adapter is still unchecked.
#[derive(Serialize, Deserialize)]
#[expect(missing_docs, reason = "`Order` documents them")]
pub enum Reply {
    Described(Box<Described>),
    Models(Result<Vec<Model>, common::Failure>),
    Tokens(Result<u64, common::Failure>),
    /// With the relayed head as JSON, if one of the events announces it.
    Events(Vec<Event>, Option<String>),
    Ended(Outcome),
    /// The guard's verdict, which overrules whatever the adapter has said.
    Stopped {
        code: String,
        message: String,
    },
}

/// What an adapter says of itself under a provider's settings.
#[derive(Serialize, Deserialize)]
pub struct Described {
    /// The origin of the base URL.
    pub origin: Option<String>,
    /// What it is.
    pub description: base::Description,
    /// What is wrong with the settings.
    pub problems: Vec<base::Problem>,
}

/// The parts of an error that the guard may know better than the adapter.
#[derive(Serialize, Deserialize)]
#[expect(missing_docs, reason = "`Error` documents them")]
pub struct Failure {
    pub code: String,
    pub message: String,
    pub http_status: Option<u16>,
    pub request_id: Option<String>,
    pub retry_after_ms: Option<u64>,
    pub is_final: bool,
    /// 0 for the call, 1 for the model and 2 for the provider.
    pub scope: Option<u8>,
}

/// What the guard knows of a job that has failed.
#[derive(Serialize, Deserialize)]
pub struct Outcome {
    /// The error.
    pub failure: Failure,
    /// Whether the vendor may have taken the job.
    pub may_be_taken: bool,
    /// The head of a relayed refusal, as JSON.
    pub relayed_head: Option<String>,
}

/// An order or a reply as bytes.
pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(message).expect("every list has a length")
}

/// An order or a reply from its bytes.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> T {
    postcard::from_bytes(bytes).expect("both sides are built together")
}
