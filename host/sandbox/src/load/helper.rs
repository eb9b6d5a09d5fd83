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

use super::{Artifact, LoadError};
use crate::engine::{Layout, engine};

const MEMORY_VARIABLE: &str = "TOLMACH_COMPILE_MEMORY_MIB";
const SECONDS_VARIABLE: &str = "TOLMACH_COMPILE_CPU_SECONDS";
/// Set if the code is for [`Layout::Compact`].
const COMPACT_VARIABLE: &str = "TOLMACH_COMPILE_COMPACT";
const OWN_ARGUMENT: &str = "--tolmach-compile-adapter";
/// The child's exit code for a component that is not valid. It prints why.
const REFUSED: u8 = 65;
const PANICKED: i32 = 101;

/// A program that calls [`run_compile_helper`]. What it prints is run as native code, so it must be trusted.
#[derive(Clone, Debug)]
pub struct CompileHelper {
    /// The program: usually the current one.
    pub program: PathBuf,
    /// The arguments that make it compile.
    pub arguments: Vec<OsString>,
    /// The longest that one component may take. The default of 120 s is six times what Python's runtime needs on one core.
    pub time: Duration,
    /// The most memory that it may map, on Unix. The default is 4,096.
    pub memory_mib: u64,
}

impl CompileHelper {
    /// A helper with the default limits.
    pub fn new(program: impl Into<PathBuf>, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Self { program: program.into(), arguments, time: Duration::from_secs(120), memory_mib: 4096 }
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
            Some(code) if code != PANICKED => LoadError::Engine(format!("the compile helper failed: {}", stderr())),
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
        #[cfg(unix)]
        limit_self()?;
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

#[cfg(unix)]
fn limit_self() -> anyhow::Result<()> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let number = |name| anyhow::Ok(env::var(name)?.parse::<u64>()?);
    // The limit on CPU ends a child whose parent was killed.
    let limits = [
        (Resource::Data, number(MEMORY_VARIABLE)?.saturating_mul(1 << 20)),
        (Resource::Cpu, number(SECONDS_VARIABLE)?),
        (Resource::Core, 0),
    ];
    for (resource, limit) in limits {
        let limit = Some(getrlimit(resource).current.map_or(limit, |inherited| inherited.min(limit)));
        setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
    }
    Ok(())
}
