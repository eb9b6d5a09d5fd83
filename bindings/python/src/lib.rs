//! The native part of the Python package. `python/tolmach/_native.pyi` has its types.
//!
//! The host's threads never take the GIL, so Python can't hold a call up, and a call can't hold up Python's exit.
//!
//! Nothing here runs code that is written in Python, but for signal handlers on the main thread. At its exit, a Python
//! before 3.14 ends a daemon thread in the middle of such code, and with Rust's frames beneath it that aborts the process.

mod doorbell;
mod host;
mod keys;
mod task;
mod uploads;
mod values;

use std::{
    ffi::OsString,
    io::{self, Write},
};

use pyo3::prelude::*;
use tolmach_bindings::{self as shared, CompileHelper};

use crate::{task::Task, values::Given};

/// The program's too, and it takes nothing over from Python's own.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    const BASE_URL: &str = tolmach_bindings::BASE_URL;
    #[pymodule_export]
    const PLACEHOLDER: &str = tolmach_bindings::PLACEHOLDER;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    use crate::{
        after_fork_in_parent, before_fork, compile_for_parent,
        doorbell::Doorbell,
        dump_history, flush,
        host::{Body, Call, Host, Provider},
        keys::{KeyReply, KeyRequests},
        load_history, run_program,
        task::Task,
        uploads::{Upload, approve},
    };
}

#[pyfunction]
fn dump_history(messages: Given<'_>) -> PyResult<String> {
    shared::dump_history(messages.into()).map_err(values::raise)
}

#[pyfunction]
fn load_history<'py>(py: Python<'py>, stored: &str) -> PyResult<Bound<'py, PyAny>> {
    values::unpack(py, shared::load_history(stored).map_err(values::raise)?)
}

#[pyfunction]
fn flush() -> Task {
    Task::new(shared::flush(), |py, ()| Ok(py.None().into_bound(py)))
}

#[pyfunction]
fn before_fork(py: Python<'_>) {
    py.detach(shared::fork::before);
}

#[pyfunction]
fn after_fork_in_parent() {
    shared::fork::after_in_parent();
}

#[pyfunction]
fn compile_for_parent() -> u8 {
    shared::compile_for_parent()
}

#[pyfunction]
fn run_program(py: Python<'_>, arguments: Vec<OsString>, compile_command: Vec<OsString>) -> u8 {
    let code = py.detach(|| tolmach_cli::run(arguments, compile_helper(compile_command)));
    // Rust does this when its own `main` ends.
    io::stdout().flush().ok();
    shared::exit_status(code)
}

fn compile_helper(command: Vec<OsString>) -> Option<CompileHelper> {
    command.split_first().map(|(program, arguments)| CompileHelper::new(program, arguments))
}
