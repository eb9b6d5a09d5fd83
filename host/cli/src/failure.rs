//! How a command's failure reaches the user and the shell.

use std::{io, process::ExitCode};

use tolmach::{ConfigError, Error, ErrorCode};

use crate::output::{Output, terminal};

/// The status of a program that Ctrl-C ended.
pub const INTERRUPTED: u8 = 130;

/// Context for an error that the command's output has already told of, so that only the exit status is left.
#[derive(Debug, thiserror::Error)]
#[error("the command failed")]
pub struct Reported;

/// Tells the user of a failure, and gives the exit status.
pub fn report(error: &anyhow::Error) -> ExitCode {
    if is_closed_pipe(error) {
        return ExitCode::SUCCESS;
    }
    if error.downcast_ref::<Error>().is_some_and(|error| error.code == ErrorCode::Cancelled) {
        return INTERRUPTED.into();
    }
    if !error.is::<Reported>() {
        let text = format!("{error:#}");
        if error.is::<ConfigError>() {
            text.lines().for_each(|problem| terminal::tell("error", problem));
        } else {
            terminal::tell("error", text);
        }
        if !crate::is_verbose() && error.downcast_ref().is_some_and(has_output) {
            terminal::tell("note", "add --verbose to see what the adapter printed");
        }
    }
    ExitCode::FAILURE
}

fn has_output(error: &Error) -> bool {
    error.attempts.iter().flat_map(|attempt| &attempt.sandbox).any(|report| !report.output.is_empty())
}

/// Whether the reader of the output has gone, as `head` does when it has had enough.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Any failure as an error with a code, for output that programs read.
pub fn coded(error: &anyhow::Error) -> Error {
    match (error.downcast_ref::<Error>(), error.downcast_ref::<ConfigError>()) {
        (Some(error), _) => error.clone(),
        (_, Some(error)) => error.clone().into(),
        _ => Error::new(ErrorCode::InvalidRequest, format!("{error:#}")),
    }
}

/// For a command that was asked for JSON, prints its failure as `{"error": …}`.
pub async fn as_json_if(json: bool, command: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    match command.await {
        Err(error) if json && !error.is::<Reported>() => {
            // The failure is what counts, even if nobody is left to read of it.
            Output::new().json(&serde_json::json!({"error": coded(&error)}))?.flush().await.ok();
            Err(error.context(Reported))
        }
        result => result,
    }
}
