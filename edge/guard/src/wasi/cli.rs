//! `wasi:cli`: no variables, no input, and output that goes nowhere, since it may hold prompts.

use tolmach_core::{Error, ErrorCode};

use super::{
    Never,
    streams::{Input, Output},
};
use crate::{
    Guard,
    bindings::exports::wasi::{
        cli::*,
        io::streams::{InputStream, OutputStream},
    },
    call,
};

impl environment::Guest for Guard {
    fn get_environment() -> Vec<(String, String)> {
        Vec::new()
    }

    fn get_arguments() -> Vec<String> {
        Vec::new()
    }

    fn initial_cwd() -> Option<String> {
        None
    }
}

impl exit::Guest for Guard {
    fn exit(status: Result<(), ()>) {
        Self::exit_with_code(status.is_err().into());
    }

    fn exit_with_code(status: u8) {
        call::stop(Error::new(ErrorCode::AdapterCrashed, format!("the adapter exited with status {status}")))
    }
}

impl stdin::Guest for Guard {
    fn get_stdin() -> InputStream {
        InputStream::new(Input::Empty)
    }
}

impl stdout::Guest for Guard {
    fn get_stdout() -> OutputStream {
        OutputStream::new(Output(None))
    }
}

impl stderr::Guest for Guard {
    fn get_stderr() -> OutputStream {
        OutputStream::new(Output(None))
    }
}

impl terminal_input::Guest for Guard {
    type TerminalInput = Never;
}

impl terminal_input::GuestTerminalInput for Never {}

impl terminal_output::Guest for Guard {
    type TerminalOutput = Never;
}

impl terminal_output::GuestTerminalOutput for Never {}

impl terminal_stdin::Guest for Guard {
    fn get_terminal_stdin() -> Option<terminal_input::TerminalInput> {
        None
    }
}

impl terminal_stdout::Guest for Guard {
    fn get_terminal_stdout() -> Option<terminal_output::TerminalOutput> {
        None
    }
}

impl terminal_stderr::Guest for Guard {
    fn get_terminal_stderr() -> Option<terminal_output::TerminalOutput> {
        None
    }
}
