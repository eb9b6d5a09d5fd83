//! The `tolmach` program, as a function, so that the Python package can be it too.

#![cfg_attr(
    not(all(feature = "agent", feature = "authoring", feature = "server", feature = "tokenizer")),
    allow(dead_code, reason = "the commands that are left out share code with the rest")
)]

mod commands;
mod failure;
mod input;
mod local;
mod output;
mod session;
mod setup;

use std::{
    ffi::OsString,
    io::IsTerminal,
    process::ExitCode,
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering},
    },
};

use clap::Parser;
use tolmach::CompileHelper;
use tracing_subscriber::EnvFilter;

/// One API to every model vendor, with each adapter in a WebAssembly sandbox.
#[derive(Parser)]
#[command(name = "tolmach", version, after_help = "Try it with no key: tolmach chat -m local Hello")]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,
    /// Log each call, and what its adapter prints, which may hold prompts
    #[arg(short, long, global = true)]
    verbose: bool,
}

static VERBOSE: AtomicBool = AtomicBool::new(false);
static COMPILE_HELPER: OnceLock<CompileHelper> = OnceLock::new();

fn is_verbose() -> bool {
    VERBOSE.load(Ordering::Relaxed)
}

/// Runs the program. It takes over the process: its log, its signals and at times its exit.
///
/// The first argument is the program's name. With no `compile_helper`, the current executable compiles adapters.
pub fn run(arguments: Vec<OsString>, compile_helper: Option<CompileHelper>) -> ExitCode {
    if arguments.get(1).is_some_and(|command| command == setup::COMPILE_COMMAND) {
        return tolmach::run_compile_helper();
    }
    if let Some(helper) = compile_helper {
        COMPILE_HELPER.get_or_init(|| helper);
    }
    let Arguments { command, verbose } = Arguments::parse_from(arguments);
    VERBOSE.store(verbose, Ordering::Relaxed);
    command.run().map_or_else(|error| failure::report(&error), |()| ExitCode::SUCCESS)
}

/// What to log: `TOLMACH_LOG`, such as `debug` or `tolmach_router=trace`, or else `default`. `--verbose` adds to it.
fn log_filter(default: &str) -> EnvFilter {
    let chosen = std::env::var("TOLMACH_LOG").unwrap_or_else(|_| default.into());
    EnvFilter::new(if is_verbose() { chosen + ",tolmach=debug" } else { chosen })
}

/// Runs a command that does one thing and exits. One thread starts sooner than a pool, and is enough.
fn once(command: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    let logs = tracing_subscriber::fmt().with_env_filter(log_filter("error")).with_writer(std::io::stderr);
    logs.with_ansi(std::io::stderr().is_terminal()).init();
    block_on(command)
}

fn block_on(command: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    let runtime = one_thread_runtime()?;
    let result = runtime.block_on(command);
    // A thread may still be waiting for input or for a name server, and nothing needs its answer.
    runtime.shutdown_background();
    result
}

fn one_thread_runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
