//! What one call may use.

use serde::{Deserialize, Serialize};
use tolmach_core::{Error, ErrorCode, JobKind, Result};

const MIB: u64 = 1 << 20;

/// What one call may use. A limit that is not set grows with the caller's input, so that it fits honest work of any
/// size while a small request gives an adapter little room. One that is set is absolute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// The caller's input: 256 by default, and 1,024 for transcription, which is over an hour of CD audio.
    pub input_mib: Option<u64>,
    /// About one unit an instruction: 20 billion by default, plus 200 for each byte of input and 10 million for each
    /// text to embed.
    /// Each byte from the vendor adds 4,000, up to 100 billion.
    pub fuel: Option<u64>,
    /// The sum of the adapter's memories and tables: 256 by default, or 512 for images and embeddings, plus four
    /// times the input.
    pub memory_mib: Option<u64>,
    /// HTTP requests: 8 by default, plus one for every 16 texts to embed, or 64 for the pages of a model list.
    pub requests: Option<u32>,
    /// The bodies of those requests: 32 by default, plus three times the input.
    pub request_mib: Option<u64>,
    /// The bodies of their responses: 512 by default, which is over a million streamed tokens, plus 128 KiB for each
    /// text to embed.
    pub response_mib: Option<u64>,
    /// The adapter's events: 256 by default, plus 32 KiB for each text to embed.
    pub output_mib: Option<u64>,
    /// The provider's calls at once: 8,192 by default. More wait their turn against their deadlines.
    /// On an adapter it also bounds all its providers together.
    pub concurrency: Option<u32>,
}

/// The limits of one call, in bytes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "`Limits` documents them")]
pub struct Budget {
    /// The size of the input that it was made for.
    pub input_bytes: u64,
    pub fuel: u64,
    /// The most fuel that the vendor's bytes can add.
    earnable_fuel: u64,
    pub memory: u64,
    pub allowance: Allowance,
    pub output_bytes: u64,
}

/// The part of a [`Budget`] that limits HTTP.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[expect(missing_docs, reason = "`Limits` documents them")]
pub struct Allowance {
    pub requests: u32,
    pub request_bytes: u64,
    pub response_bytes: u64,
}

impl Budget {
    /// The fuel for a call whose vendor has sent this much. A token costs an adapter in JavaScript about 300,000.
    pub fn fuel_after(&self, received_bytes: u64) -> u64 {
        self.fuel + received_bytes.saturating_mul(4000).min(self.earnable_fuel)
    }

    /// The error of an adapter that has burned all of it.
    pub fn fuel_exhausted() -> Error {
        Error::new(ErrorCode::FuelExhausted, "the adapter used up its fuel (`limits.fuel`)")
    }

    /// The error of an adapter whose memories and tables outgrow it.
    pub fn memory_exceeded(&self) -> Error {
        let message = format!("the adapter needs more than {} MiB (`limits.memory_mib`)", self.memory / MIB);
        Error::new(ErrorCode::MemoryExceeded, message)
    }

    /// The error of an adapter that keeps too much outside its memories.
    pub fn too_many_resources() -> Error {
        Error::new(ErrorCode::MemoryExceeded, "the adapter holds too many resources, memories or tables")
    }
}

impl Limits {
    /// These limits, with those that are not set taken from `other`.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self {
            input_mib: self.input_mib.or(other.input_mib),
            fuel: self.fuel.or(other.fuel),
            memory_mib: self.memory_mib.or(other.memory_mib),
            requests: self.requests.or(other.requests),
            request_mib: self.request_mib.or(other.request_mib),
            response_mib: self.response_mib.or(other.response_mib),
            output_mib: self.output_mib.or(other.output_mib),
            concurrency: self.concurrency.or(other.concurrency),
        }
    }

    /// How many calls may run at once.
    pub fn slots(&self) -> usize {
        self.concurrency.unwrap_or(8192) as usize
    }

    /// How large a job's input may be.
    pub fn max_input_mib(&self, job: JobKind) -> u64 {
        self.input_mib.unwrap_or(if job == JobKind::Transcription { 1024 } else { 256 })
    }

    /// Refuses an input that is past the limit. That is the caller's mistake, not the adapter's.
    pub(crate) fn admit(&self, job: JobKind, input: u64) -> Result<()> {
        let max_mib = self.max_input_mib(job);
        if input <= max_mib.saturating_mul(MIB) {
            return Ok(());
        }
        let message =
            format!("the request holds {} MiB, more than {max_mib} (`limits.input_mib`)", input.div_ceil(MIB));
        Err(Error::new(ErrorCode::InvalidRequest, message))
    }

    /// The budget for a job with this many bytes of input and texts to embed.
    pub fn budget(&self, job: JobKind, input: u64, texts: u64) -> Budget {
        let bytes = |mib: Option<u64>, default| mib.map_or(default, |mib| mib.saturating_mul(MIB));
        let memory = if matches!(job, JobKind::Image | JobKind::Embedding) { 512 } else { 256 };
        let requests = if job == JobKind::Models { 64 } else { 8 + texts / 16 };
        Budget {
            input_bytes: input,
            fuel: self.fuel.unwrap_or(20_000_000_000 + 200 * input + 10_000_000 * texts),
            earnable_fuel: if self.fuel.is_some() { 0 } else { 100_000_000_000 },
            memory: bytes(self.memory_mib, memory * MIB + 4 * input),
            allowance: Allowance {
                requests: self.requests.unwrap_or(requests.try_into().unwrap_or(u32::MAX)),
                request_bytes: bytes(self.request_mib, 32 * MIB + 3 * input),
                response_bytes: bytes(self.response_mib, 512 * MIB + (texts << 17)),
            },
            output_bytes: bytes(self.output_mib, 256 * MIB + (texts << 15)),
        }
    }
}
