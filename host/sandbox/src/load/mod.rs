//! From untrusted bytes to native code.

mod cache;
mod digest;
mod error;
mod helper;
mod shape;

use std::path::PathBuf;

use bytes::Bytes;
pub use digest::Digest;
pub use error::LoadError;
pub use helper::{CompileHelper, run_compile_helper};
use tokio::{sync::Semaphore, task::spawn_blocking};
use wasmtime::{Engine, component::Component};

use self::cache::Cache;

/// The most bytes in a component: over three times an adapter that carries Python.
pub const MAX_COMPONENT: usize = 64 << 20;

/// Native code that this host's own compiler made. Only such code is ever run.
struct Artifact(Vec<u8>);

pub struct Compiled {
    pub component: Component,
    pub digest: Digest,
    /// At most how many of its component instances can hold handles. It is never 0.
    pub handle_tables: usize,
}

pub struct Loader {
    engine: Engine,
    cache: Option<Cache>,
    helper: Option<CompileHelper>,
    /// One compilation uses every core, so more at once would only add up their memory.
    compiling: Semaphore,
}

impl Loader {
    pub fn new(engine: &Engine, cache: Option<PathBuf>, helper: Option<CompileHelper>) -> Self {
        let cache = cache.map(|folder| Cache::new(folder, engine));
        Self { engine: engine.clone(), cache, helper, compiling: Semaphore::new(2) }
    }

    pub async fn load(&self, bytes: Bytes, pin: Option<Digest>) -> Result<Compiled, LoadError> {
        if bytes.len() > MAX_COMPONENT {
            return Err(LoadError::TooLarge);
        }
        let engine = self.engine.clone();
        let cache = self.cache.clone();
        let source = bytes.clone();
        let (digest, handle_tables, cached) = off_thread(move || {
            let digest = Digest::of(&source);
            if let Some(pinned) = pin.filter(|pinned| *pinned != digest) {
                return Err(LoadError::WrongDigest { pinned, actual: digest });
            }
            let handle_tables = shape::check(&source)?;
            Ok((digest, handle_tables, cache.and_then(|cache| cache.get(&digest)?.link(&engine).ok())))
        })
        .await?;
        let component = match cached {
            Some(component) => component,
            None => self.compile(bytes, digest).await?,
        };
        Ok(Compiled { component, digest, handle_tables })
    }

    async fn compile(&self, bytes: Bytes, digest: Digest) -> Result<Component, LoadError> {
        let _permit = self.compiling.acquire().await;
        let engine = self.engine.clone();
        let cache = self.cache.clone();
        let from_helper = match &self.helper {
            Some(helper) => Some(helper.compile(&bytes).await?),
            None => None,
        };
        off_thread(move || {
            let artifact = from_helper.map_or_else(|| Artifact::compile(&engine, &bytes), Ok)?;
            let component = artifact.link(&engine)?;
            if let Some(Err(error)) = cache.map(|cache| cache.put(&digest, &artifact)) {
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
