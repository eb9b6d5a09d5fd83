//! Compiling in a child process, which is the only way to bound its time and memory.

use std::{
    env,
    ffi::OsString,
    io::{self, Read, Write},
    path::PathBuf,
    process::{self, ExitCode, Stdio},
    time::Duration,
};

use tokio::{io::AsyncWriteExt, join, process::Command, time::timeout};
use tolmach_policy::printable;

use super::{Artifact, LoadError, confine::confine_self};
use crate::engine::{Layout, engine};

const MEMORY_VARIABLE: &str = "TOLMACH_COMPILE_MEMORY_MIB";
const SECONDS_VARIABLE: &str = "TOLMACH_COMPILE_CPU_SECONDS";
/// Set if the code is for [`Layout::Compact`].
const COMPACT_VARIABLE: &str = "TOLMACH_COMPILE_COMPACT";
/// Windows can't load its own libraries without it.
const SYSTEM_VARIABLE: &str = "SYSTEMROOT";
const OWN_ARGUMENT: &str = "--tolmach-compile-adapter";
/// The child's exit code for a component that is not valid. It prints why.
const REFUSED: u8 = 65;
/// The child's exit code after a panic, or when it has passed a limit that the system doesn't keep for it.
pub(super) const GAVE_UP: i32 = 101;

/// Six times what Python's runtime needs on one core. Cargo doesn't let a library optimise its dependencies, so in an
/// embedder's debug build the compiler is over twenty times slower.
///
/// Cheaper settings would not help: no optimisation saves a quarter, and the single-pass register allocator nothing.
/// With the same settings, debug and release builds also share their cache.
const DEFAULT_TIME: Duration = Duration::from_secs(if cfg!(debug_assertions) { 20 * 120 } else { 120 });

/// A program that calls [`run_compile_helper`]. What it prints is run as native code, so it must be trusted.
#[derive(Clone, Debug)]
pub struct CompileHelper {
    /// The program: usually the current one.
    pub program: PathBuf,
    /// The arguments that make it compile.
    pub arguments: Vec<OsString>,
    /// The longest that one component may take. The default is 120 s, and in a debug build 40 minutes.
    pub time: Duration,
    /// The most memory that it may take. The default is 4,096.
    pub memory_mib: u64,
}

impl CompileHelper {
    /// A helper with the default limits.
    pub fn new(program: impl Into<PathBuf>, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Self { program: program.into(), arguments, time: DEFAULT_TIME, memory_mib: 4096 }
    }

    /// Makes this program its own helper. Call it first in `main`: in the child, it compiles and exits.
    pub fn this_program() -> io::Result<Self> {
        if env::args_os().nth(1).is_some_and(|argument| argument == OWN_ARGUMENT) {
            process::exit(compile_for_parent().into());
        }
        Ok(Self::new(env::current_exe()?, [OWN_ARGUMENT]))
    }

    pub(super) async fn compile(&self, component: &[u8], layout: Layout) -> Result<Artifact, LoadError> {
        let broken = |error: io::Error| LoadError::Engine(format!("the compile helper can't be run: {error}"));
        let cores = std::thread::available_parallelism().map_or(1, usize::from) as u64;
        let mut child = Command::new(&self.program)
            .args(&self.arguments)
            // It parses a stranger's bytes, so it gets none of the keys.
            .env_clear()
            .envs(env::var_os(SYSTEM_VARIABLE).map(|folder| (SYSTEM_VARIABLE, folder)))
            .env(MEMORY_VARIABLE, self.memory_mib.to_string())
            .env(SECONDS_VARIABLE, (self.time.as_secs() + 1).saturating_mul(cores).to_string())
            .envs((layout == Layout::Compact).then_some((COMPACT_VARIABLE, "1")))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .map_err(broken)?;
        let input = child.stdin.take();
        // If the child stops reading, its exit status says why.
        let feed = async { input?.write_all(component).await.ok() };
        let (_, output) = timeout(self.time, async { join!(feed, child.wait_with_output()) })
            .await
            .map_err(|_| LoadError::TooCostly(format!("it takes longer than {:?}", self.time)))?;
        let output = output.map_err(broken)?;
        let stderr = || printable(String::from_utf8_lossy(&output.stderr).trim());
        Err(match output.status.code() {
            Some(0) => return Ok(Artifact(output.stdout)),
            Some(code) if code == i32::from(REFUSED) => LoadError::Invalid(stderr()),
            // On Windows a crash has a code too, which is negative.
            Some(code @ 1..) if code != GAVE_UP => {
                LoadError::Engine(format!("the compile helper failed: {}", stderr()))
            }
            _ => LoadError::TooCostly(format!("it needs more than {} MiB, or crashes the compiler", self.memory_mib)),
        })
    }
}

/// Be the compile helper: reads a component from standard input and writes its native code to standard output.
///
/// Call it at the start of `main`, when the program has the arguments of its [`CompileHelper`], and exit with the result.
pub fn run_compile_helper() -> ExitCode {
    compile_for_parent().into()
}

fn compile_for_parent() -> u8 {
    let compile = || -> anyhow::Result<()> {
        let number = |name| anyhow::Ok(env::var(name)?.parse::<u64>()?);
        confine_self(number(MEMORY_VARIABLE)?.saturating_mul(1 << 20), number(SECONDS_VARIABLE)?)?;
        let mut component = Vec::new();
        io::stdin().read_to_end(&mut component)?;
        let layout = env::var_os(COMPACT_VARIABLE).map_or(Layout::OnDemand, |_| Layout::Compact);
        let Artifact(code) = Artifact::compile(&engine(layout)?, &component)?;
        let mut output = io::stdout().lock();
        output.write_all(&code)?;
        Ok(output.flush()?)
    };
    let Err(error) = compile() else { return 0 };
    let (code, message) = match error.downcast_ref() {
        Some(LoadError::Invalid(why)) => (REFUSED, why.clone()),
        _ => (1, format!("{error:#}")),
    };
    eprintln!("{message}");
    code
}
