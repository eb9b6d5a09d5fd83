//! Why an adapter doesn't load.

use tolmach_core::{Error, ErrorCode};
use tolmach_policy::printable;

use super::{Digest, MAX_COMPONENT_BYTES};
use crate::CONTRACT_VERSION;

/// Why an adapter doesn't load. Whatever it takes from the component is shortened and escaped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum LoadError {
    #[error("it is larger than {} MiB", MAX_COMPONENT_BYTES >> 20)]
    TooLarge,
    #[error("its SHA-256 is {actual}, not the pinned {pinned}")]
    WrongDigest { pinned: Digest, actual: Digest },
    #[error("it is not WebAssembly")]
    NotWasm,
    #[error("it is text, not a WebAssembly binary")]
    Text,
    #[error("it is native code, which is never loaded; give the .wasm component")]
    NativeCode,
    #[error("it is a core module, not a component; build it for wasm32-wasip2")]
    CoreModule,
    #[error("it is not valid, or uses a feature that adapters may not: {0}")]
    Invalid(String),
    #[error("it is too costly to compile: {0}")]
    TooCostly(String),
    #[error("nothing bounds its compiling; set a `CompileHelper`, or call `HostBuilder::allow_unbounded_compile`")]
    UnboundedCompile,
    #[error("it imports `{0}`, which is not part of WASI 0.2")]
    Import(String),
    #[error("it is built for version {0} of the contract, and this host has {CONTRACT_VERSION}")]
    Version(String),
    #[error("it does not fit the contract: {0}")]
    Contract(String),
    #[error("the sandbox can't work here: {0}")]
    Engine(String),
}

impl LoadError {
    pub(crate) fn invalid(error: impl std::fmt::Display) -> Self {
        Self::Invalid(printable(&format!("{error:#}")))
    }
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Self {
        Self::new(ErrorCode::InvalidConfig, format!("the adapter can't be loaded: {error}"))
    }
}
