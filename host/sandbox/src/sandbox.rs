//! What all adapters share.

use std::{fmt, path::PathBuf, sync::Arc};

use tokio::{runtime::Handle, sync::Semaphore};
use tolmach_core::MemoryBudget;
use wasmtime::{Engine, component::Linker};

use crate::{
    CompileHelper, LoadError,
    engine::{Layout, compact_slots, engine},
    instance::{Slots, State, Ticker, linker},
    load::Cache,
};

/// How a [`Sandbox`] compiles and runs adapters.
#[derive(Clone, Debug, Default)]
pub struct SandboxOptions {
    /// A folder for compiled adapters. It is used only if it belongs to this user and nobody else can write to it.
    /// Without one, each load compiles.
    pub cache: Option<PathBuf>,
    /// A program that compiles in a child process, where time and memory can be capped. Without one, compiling
    /// happens on a blocking thread, and only the component's size and shape are capped.
    pub compile_helper: Option<CompileHelper>,
    /// Keeps memory mapped for this many calls at once, which halves the cost of a small call. Each slot reserves
    /// 4 GiB of address space, so it suits a server that has the process to itself. Where that much can't be had,
    /// calls map only what they use and adapters run more slowly, since their every access to memory is then checked.
    /// On Windows it only bounds the calls that run at once.
    pub pool: Option<u32>,
    /// Where a streamed call goes on once its adapter has kept a thread busy for a few milliseconds, as a local model
    /// does. Without one, it takes turns with the other tasks of its caller's runtime.
    pub busy_runtime: Option<Handle>,
    /// What all its calls may take together. Give several sandboxes clones of one to bound them all.
    pub memory: MemoryBudget,
    /// Logs each line that an adapter prints, at the debug level under the target `tolmach::printed`. It is off by
    /// default, since the lines may hold prompts.
    pub log_output: bool,
    /// Is told of each component that is not in the cache, which can take many seconds to compile.
    pub compile_observer: Option<Arc<dyn CompileObserver>>,
}

/// Shows a user that an adapter is being compiled.
pub trait CompileObserver: fmt::Debug + Send + Sync {
    /// A component of this size starts to compile. What is returned is dropped when that ends, however it ends.
    fn compiling(&self, bytes: usize) -> Box<dyn Send>;
}

/// Loads adapters. Clones share everything, and several sandboxes can live in one process.
///
/// It starts one thread, which sleeps while no call runs. wasmtime installs process-wide handlers for trap signals.
#[derive(Clone)]
pub struct Sandbox(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub engine: Engine,
    pub layout: Layout,
    pub slots: Option<Arc<Slots>>,
    pub linker: Linker<State>,
    pub ticker: Ticker,
    pub options: SandboxOptions,
    pub cache: Option<Cache>,
    /// One compilation uses every core, so more at once would only add up their memory.
    pub compiling: Semaphore,
}

impl Sandbox {
    /// Starts the engine.
    pub fn new(options: SandboxOptions) -> Result<Self, LoadError> {
        let start = || {
            let (engine, layout) = start_engine(options.pool)?;
            let room = if layout == Layout::Compact { compact_slots() } else { u32::MAX };
            wasmtime::Result::<_>::Ok(Shared {
                layout,
                slots: options.pool.map(|pool| Slots::new(pool.min(room))),
                linker: linker(&engine)?,
                ticker: Ticker::start(&engine)?,
                cache: options.cache.clone().map(|folder| Cache::new(folder, &engine)),
                options,
                compiling: Semaphore::new(2),
                engine,
            })
        };
        start().map(|shared| Self(Arc::new(shared))).map_err(|error| LoadError::Engine(format!("{error:#}")))
    }

    /// How many calls of one adapter can run at once, if it has a pool. More wait.
    pub fn max_calls_per_adapter(&self) -> Option<u32> {
        self.0.slots.as_ref().map(|slots| slots.largest_share())
    }
}

fn start_engine(pool: Option<u32>) -> wasmtime::Result<(Engine, Layout)> {
    // Windows commits a pool's tables at once, which for the server's is 15 GiB.
    let pool = pool.filter(|_| cfg!(not(windows)));
    let layout = pool.map_or(Layout::OnDemand, Layout::Pooled);
    match engine(layout) {
        Err(error) if pool.is_some() => {
            tracing::info!(%error, "address space is short, so adapters run with compact memory and no pool");
            Ok((engine(Layout::Compact)?, Layout::Compact))
        }
        started => Ok((started?, layout)),
    }
}

impl fmt::Debug for Sandbox {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Sandbox").field("pool", &self.0.options.pool).finish_non_exhaustive()
    }
}
