//! From untrusted bytes to native code.

mod cache;
mod confine;
mod digest;
mod error;
mod helper;
mod shape;

use bytes::Bytes;
pub(crate) use cache::Cache;
pub use digest::Digest;
pub use error::LoadError;
pub use helper::{CompileHelper, run_compile_helper};
use tokio::task::spawn_blocking;
use wasmtime::{Engine, component::Component};

use crate::{Adapter, Sandbox};

/// The most bytes in a component: over three times an adapter that carries Python.
pub const MAX_COMPONENT_BYTES: usize = 64 << 20;
/// An adapter of more than this carries a language's runtime.
const LARGE_COMPONENT_BYTES: usize = 4 << 20;

/// Native code that this host's own compiler made. Only such code is ever run.
struct Artifact(Vec<u8>);

impl Sandbox {
    /// Checks a component against its pinned digest, if there is one, and compiles it. None of its code runs.
    pub async fn load(&self, component: impl Into<Bytes>, pin: Option<Digest>) -> Result<Adapter, LoadError> {
        let bytes: Bytes = component.into();
        if bytes.len() > MAX_COMPONENT_BYTES {
            return Err(LoadError::TooLarge);
        }
        let shared = self.0.clone();
        let source = bytes.clone();
        let (digest, handle_tables, cached) = off_thread(move || {
            let digest = Digest::of(&source);
            if let Some(pinned) = pin.filter(|pinned| *pinned != digest) {
                return Err(LoadError::WrongDigest { pinned, actual: digest });
            }
            let handle_tables = shape::check(&source)?;
            let cached = shared.cache.as_ref().and_then(|cache| cache.get(&digest)?.link(&shared.engine).ok());
            Ok((digest, handle_tables, cached))
        })
        .await?;
        let component = match cached {
            Some(component) => component,
            None => self.compile(bytes, digest).await?,
        };
        Adapter::new(self.clone(), &component, digest, handle_tables)
    }

    async fn compile(&self, bytes: Bytes, digest: Digest) -> Result<Component, LoadError> {
        let _permit = self.0.compiling.acquire().await;
        tracing::debug!(bytes = bytes.len(), "compiling an adapter");
        if cfg!(debug_assertions) && bytes.len() > LARGE_COMPONENT_BYTES {
            tracing::warn!(
                "a debug build can take minutes to compile this adapter, once; `opt-level = 1` under \
                 `[profile.dev.package.\"*\"]` in Cargo.toml shortens that"
            );
        }
        let _shown = self.0.options.compile_observer.as_ref().map(|observer| observer.compiling(bytes.len()));
        let shared = self.0.clone();
        let from_helper = match &shared.options.compile_helper {
            Some(helper) => Some(helper.compile(&bytes, shared.layout).await?),
            None => None,
        };
        off_thread(move || {
            let artifact = from_helper.map_or_else(|| Artifact::compile(&shared.engine, &bytes), Ok)?;
            let component = artifact.link(&shared.engine)?;
            if let Some(Err(error)) = shared.cache.as_ref().map(|cache| cache.put(&digest, &artifact)) {
                tracing::info!(%error, "a compiled adapter can't be cached");
            }
            Ok(component)
        })
        .await
    }
}

impl Artifact {
    fn compile(engine: &Engine, component: &[u8]) -> Result<Self, LoadError> {
        engine.precompile_component(component).map(Self).map_err(LoadError::invalid)
    }

    #[expect(unsafe_code, reason = "wasmtime can't check native code")]
    fn link(&self, engine: &Engine) -> Result<Component, LoadError> {
        // SAFETY: the bytes must be wasmtime's own output. An `Artifact` is made in three places: by compiling here,
        // from the helper that the embedder named, and from a cache entry that only this user could have written and
        // whose checksum holds. wasmtime itself refuses the output of another version or configuration.
        unsafe { Component::deserialize(engine, &self.0) }.map_err(LoadError::invalid)
    }
}

async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, LoadError> + Send + 'static,
) -> Result<T, LoadError> {
    spawn_blocking(work).await.map_err(|_| LoadError::Invalid("the compiler crashed on it".into()))?
}
