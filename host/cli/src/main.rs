//! The `tolmach` program.

use std::{env, process::ExitCode};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    tolmach_cli::run(env::args_os().collect(), None)
}
