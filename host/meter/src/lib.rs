//! Rewrites an adapter so that it counts its own fuel and memory, for runtimes that don't.
//!
//! ```text
//! each core module         each component that has any       the guard
//! counts its own fuel ───▶ one `ledger` adds it up ────────▶ `tolmach:edge/meter` holds it to the limits and the deadline
//! ```
//!
//! The adapter is validated first, so none of its indices can name what is added.
//!
//! A component may not call out from `cabi_realloc` or a post-return function, and nobody listens yet during a start
//! function. Those run *sealed*: the ledger alone bounds them, and leaves its reason for a trap in [`STOPPED`].

mod component;
mod ledger;
mod module;

use wasm_encoder::reencode;
use wasmparser::{Parser, Validator, WasmFeatures};

use crate::component::Survey;
pub use crate::ledger::NAME as LEDGER;

/// The interface that a metered adapter imports, besides its own.
pub const INTERFACE: &str = "tolmach:edge/meter@0.1.0";

/// The global of a core instance that says why sealed code was stopped: 1 for fuel, and 2 for memory.
pub const STOPPED: &str = "tolmach:stopped";

/// Those of the host's engine. Without threads and 64-bit memories every length is an `i32`, without exceptions no
/// frame is left uncounted, and without GC all memory is in memories and tables.
const FEATURES: WasmFeatures = WasmFeatures::WASM3
    .union(WasmFeatures::COMPONENT_MODEL)
    .difference(WasmFeatures::THREADS)
    .difference(WasmFeatures::MEMORY64)
    .difference(WasmFeatures::EXCEPTIONS)
    .difference(WasmFeatures::GC)
    .difference(WasmFeatures::GC_TYPES);

const PAGE_BYTES: u64 = 1 << 16;
/// The host counts 8, but V8 keeps a function's code, type and instance beside each reference.
const TABLE_ELEMENT_BYTES: u64 = 32;

/// Where the adapter will run.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The most that its memories and tables may hold until its first report, when the guard's limit takes over.
    pub memory_bytes: u64,
    /// What the runtime makes of a trap.
    pub traps: Traps,
}

/// What a runtime makes of a trap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Traps {
    /// The caller catches it, as JavaScript does.
    Caught,
    /// It ends the caller too. So the adapter also announces a panic, and a stack that is about to overflow.
    Fatal,
}

/// Why an adapter can't be metered.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MeterError {
    /// The host would not load it either.
    #[error("the adapter is not a valid component: {0}")]
    Invalid(String),
    /// It does something that would hide code from the meter.
    #[error("the adapter can't be metered, since {0}")]
    Unsupported(&'static str),
    /// Its memories and tables start out larger than the limit.
    #[error("the adapter needs more than {} MiB (`limits.memory_mib`)", .0 >> 20)]
    TooLarge(u64),
}

impl From<wasmparser::Error> for MeterError {
    fn from(error: wasmparser::Error) -> Self {
        // The message may quote the adapter's names.
        Self::Invalid(error.to_string().escape_debug().to_string())
    }
}

impl From<reencode::Error> for MeterError {
    fn from(error: reencode::Error) -> Self {
        Self::Invalid(error.to_string())
    }
}

/// Gives a component that does the same, and reports what it uses to [`INTERFACE`]. Custom sections are left out.
pub fn meter(adapter: &[u8], options: Options) -> Result<Vec<u8>, MeterError> {
    if !Parser::is_component(adapter) {
        return Err(MeterError::Invalid("it doesn't start like one".into()));
    }
    validate(adapter)?;
    let survey = Survey::of(adapter)?;
    let terms = ledger::Terms::new(survey.whole, options)?;
    let metered = component::rewrite(adapter, &survey, terms)?;
    // An adapter that is at one of the format's limits has no room for more.
    validate(&metered)?;
    Ok(metered)
}

fn validate(component: &[u8]) -> Result<(), MeterError> {
    Validator::new_with_features(FEATURES).validate_all(component)?;
    Ok(())
}
