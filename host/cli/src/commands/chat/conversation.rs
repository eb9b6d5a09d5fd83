//! A conversation on a terminal.

use std::io::{self, IsTerminal};

use anyhow::Result;
use rustyline::{DefaultEditor, config::Behavior, error::ReadlineError};
use tolmach::{Answer, ErrorCode, Job, Message, Part, Request, Role};

use super::show;
use crate::{
    output::{Output, terminal},
    session::Session,
};

/// Takes turns until the user leaves. The attachments go with the first message that gets an answer.
pub async fn hold(
    session: &mut Session<'_>,
    mut request: Request,
    mut attachments: Vec<Part>,
    output: &mut Output,
) -> Result<()> {
    let opening = request.messages.len();
    // Where the answers go to a file or a pipe, the prompt still belongs on the terminal.
    let behavior = if io::stdout().is_terminal() { Behavior::Stdio } else { Behavior::PreferTerm };
    let settings = rustyline::Config::builder().auto_add_history(true).behavior(behavior).build();
    let mut editor = DefaultEditor::with_config(settings)?;
    terminal::aside("Ctrl-C stops an answer, /clear forgets the conversation, and /exit or Ctrl-D leaves.\n");
    loop {
        // On another thread, so that idle connections notice when they are closed.
        let line;
        (line, editor) = tokio::task::spawn_blocking(move || (editor.readline("> "), editor)).await?;
        let line = match line {
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(error.into()),
        };
        match line.trim() {
            "" => continue,
            "/exit" | "/quit" => return Ok(()),
            "/clear" => {
                request.messages.truncate(opening);
                continue;
            }
            _ => {}
        }

        let mut turn = request.clone();
        turn.messages.push(Message::new(Role::User, attachments.iter().cloned().chain([line.into()])));
        let mut answer = Answer::default();
        match show::answer(session.start(Job::Text(turn.clone())), output, &mut answer).await {
            Ok(()) => {
                attachments.clear();
                request.messages = turn.messages;
                request.messages.push(answer.message);
            }
            // The turn is forgotten, so that it can be asked again.
            Err(error) => match error.downcast::<tolmach::Error>()? {
                cancelled if cancelled.code == ErrorCode::Cancelled => {}
                failed => terminal::tell("error", failed),
            },
        }
        terminal::aside("\n");
    }
}
