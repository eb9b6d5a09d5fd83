//! `tolmach serve`

mod log;
mod purge;
mod signals;
pub mod store;
mod threads;
mod traces;

use std::{
    net::SocketAddr,
    num::{NonZeroU32, NonZeroUsize},
    path::PathBuf,
    thread,
};

use anyhow::{Result, bail};
use tokio::{runtime::Handle, sync::oneshot};
use tolmach::{
    ConfigError, ConfigFile, HostBuilder, MemoryBudget, Problem,
    server::{Backend, Server, ServerConfig},
};

use self::{signals::Signal, traces::Traces};
use crate::{
    output::terminal,
    setup::{self, ConfigArguments},
};

/// The most calls in the sandbox at once. Linux's default of 65,530 memory maps allows little more.
const POOL_SIZE: u32 = 10_000;

#[derive(clap::Args)]
pub struct Serve {
    /// Where to listen. An address that other machines can reach needs `server.keys`
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:8080", value_parser = address)]
    listen: SocketAddr,
    /// How many threads serve requests [default: one for each processor]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    config: ConfigArguments,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        let _log = log::start()?;
        let traces = traces::start();
        #[cfg(unix)]
        allow_more_files();
        let count = self.threads.map_or_else(thread::available_parallelism, Ok)?;
        crate::block_on(async {
            let busy = threads::for_busy_calls(count)?;
            let result = self.serve(count, busy.as_ref().map(|busy| busy.handle().clone()), traces.as_ref()).await;
            // It stops first, since its calls still use the timers and sockets of the runtimes that they came from.
            if let Some(busy) = busy {
                busy.shutdown_background();
            }
            result
        })
    }

    async fn serve(self, threads: NonZeroUsize, busy: Option<Handle>, traces: Option<&Traces>) -> Result<()> {
        let mut memory = MemoryBudget::default();
        let builder = setup::builder()?.sandbox(|options| {
            memory = options.memory.clone();
            options.pool = Some(POOL_SIZE);
            options.busy_runtime = busy;
        });
        let file = self.config.file()?;
        let store = store::open(&file).await?;
        let builder = builder.router(|router| router.peers(store.peers()));
        let (backend, config) = load(&builder, &file).await?;
        let server = Server::with_store(backend, config, store.clone());
        if let Some(traces) = traces {
            server.trace_with(traces.tracer());
        }
        let mut next_signal = signals::catch()?;
        let runtimes = threads::start(threads)?;
        tokio::spawn(purge::watch(memory, runtimes.clone()));
        let listener = server.listen(self.listen)?.spread_over(runtimes);
        #[cfg(unix)]
        let listener = listener.max_files(max_files());
        terminal::aside(&format!("listening on {}\n", listener.url()));

        let (stop, stopped) = oneshot::channel();
        let serving = tokio::spawn(listener.run(async { stopped.await.unwrap_or(()) }));
        let mut reloading = tokio::task::JoinSet::new();
        while let Signal::Reload = next_signal().await {
            // Only the newest file counts, so a reload that is still compiling gives way.
            reloading.shutdown().await;
            reloading.spawn(reload(server.clone(), builder.clone(), file.path().map(PathBuf::from)));
        }
        drop(reloading);
        tracing::info!("stopping when open requests have finished; signal again to stop now");
        stop.send(()).ok();
        tokio::select! {
            finished = serving => finished?,
            () = async { while let Signal::Reload = next_signal().await {} } => {}
        }
        if let Err(error) = store.flush().await {
            tracing::error!(%error, "the latest usage could not be saved");
        }
        Ok(())
    }
}

/// The `server` section, with its paths resolved and its certificate checked.
pub fn configuration(file: &ConfigFile) -> Result<ServerConfig, ConfigError> {
    let mut config: ServerConfig = file.section("server")?;
    if let Some(tls) = &mut config.tls {
        tls.certificate = file.resolve(&tls.certificate);
        tls.key = file.resolve(&tls.key);
        tls.check().map_err(|error| file.error([Problem::new(error.setting, error.to_string())]))?;
    }
    Ok(config)
}

async fn load(builder: &HostBuilder, file: &ConfigFile) -> Result<(Backend, ServerConfig)> {
    let mut config = configuration(file)?;
    let host = builder.clone().build(file.draft()).await?;
    if host.provider_names().next().is_none() {
        bail!("there are no providers: set a vendor's key such as OPENAI_API_KEY, or list some in the configuration");
    }
    // Keys share places and not slots, so with more places one key could fill an adapter that the others use too.
    if let Some(slots) = host.max_calls_per_adapter().and_then(NonZeroU32::new).filter(|_| config.keys.len() > 1) {
        config.max_requests = config.max_requests.min(slots);
    }
    // Loading frees megabytes, which the allocator would keep until the server is busy.
    mimalloc::collect(true);
    Ok((host.into(), config))
}

/// Reads the same file again. If it has gone, that is an error, and no reason to serve without its keys.
async fn reload(server: Server, builder: HostBuilder, path: Option<PathBuf>) {
    let reloaded = async {
        let file = path.map_or_else(|| Ok(ConfigFile::absent()), ConfigFile::read)?;
        let (backend, config) = load(&builder, &file).await?;
        anyhow::Ok(server.reload(backend, config)?)
    };
    match reloaded.await {
        Ok(()) => tracing::info!("reloaded the configuration"),
        Err(error) => tracing::error!(error = format!("{error:#}"), "kept the old configuration"),
    }
}

/// Each stream takes two sockets, and the usual soft limit is 1,024 files.
#[cfg(unix)]
fn allow_more_files() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let maximum = getrlimit(Resource::Nofile).maximum;
    // macOS reports no hard limit, yet refuses more than this.
    let current = maximum.or(Some(10_240));
    if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current, maximum }) {
        tracing::warn!(%error, "can't raise the limit on open files");
    }
}

#[cfg(unix)]
fn max_files() -> u64 {
    rustix::process::getrlimit(rustix::process::Resource::Nofile).current.unwrap_or(u64::MAX)
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let numeric = text.strip_prefix("localhost:").map_or(text.into(), |port| format!("127.0.0.1:{port}"));
    numeric.parse().map_err(|_| "expected an IP address and a port, such as 127.0.0.1:8080 or [::]:8080")
}
