//! A conversation on a terminal.

mod command;
pub mod last;
mod transcript;

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
};

use anyhow::Result;
use rustyline::{DefaultEditor, config::Behavior, error::ReadlineError};
use tolmach::{Answer, ErrorCode, Job, Message, Part, Request, Role};

use self::command::Command;
use super::show;
use crate::{
    failure,
    output::{Output, terminal},
    session::Session,
};

struct Conversation<'a, 's> {
    session: &'a mut Session<'s>,
    /// The settings, and the turns so far.
    request: Request,
    /// They go with the first message that gets an answer.
    attachments: Vec<Part>,
    /// The files that `/save` has written, and may write again.
    saved: Vec<PathBuf>,
}

/// Takes turns until the user leaves.
pub async fn hold(
    session: &mut Session<'_>,
    request: Request,
    attachments: Vec<Part>,
    output: &mut Output,
) -> Result<()> {
    // Where the answers go to a file or a pipe, the prompt still belongs on the terminal.
    let behavior = if io::stdout().is_terminal() { Behavior::Stdio } else { Behavior::PreferTerm };
    let settings = rustyline::Config::builder().auto_add_history(true).behavior(behavior).build();
    let mut editor = DefaultEditor::with_config(settings)?;
    terminal::aside("Ctrl-C stops an answer, /help lists the commands, and Ctrl-D leaves.\n");
    terminal::aside(&transcript::last_turn(&request.messages));
    let mut conversation = Conversation { session, request, attachments, saved: Vec::new() };
    loop {
        // On another thread, so that idle connections notice when they are closed.
        let line;
        (line, editor) = tokio::task::spawn_blocking(move || (editor.readline("> "), editor)).await?;
        let line = match line {
            Ok(line) if line.trim().is_empty() => continue,
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(error.into()),
        };
        let done = match Command::in_line(&line) {
            Ok(None) => conversation.ask(line, output).await,
            Ok(Some(Command::Exit)) => return Ok(()),
            Ok(Some(Command::Help)) => {
                terminal::aside(command::HELP);
                Ok(())
            }
            Ok(Some(Command::Model(name))) => conversation.choose_model(name).await,
            Ok(Some(Command::Save(path))) => conversation.save(path).await,
            Ok(Some(Command::Clear)) => conversation.clear(),
            Err(error) => Err(error),
        };
        match done {
            Ok(()) => {}
            Err(error) if failure::is_closed_pipe(&error) => return Err(error),
            Err(error) if failure::coded(&error).code == ErrorCode::Cancelled => {}
            Err(error) => terminal::tell("error", format_args!("{error:#}")),
        }
        terminal::aside("\n");
    }
}

impl Conversation<'_, '_> {
    /// A turn that fails is forgotten, so that it can be asked again.
    async fn ask(&mut self, line: String, output: &mut Output) -> Result<()> {
        let mut turn = self.request.clone();
        turn.messages.push(Message::new(Role::User, self.attachments.iter().cloned().chain([line.into()])));
        let mut answer = Answer::default();
        show::answer(self.session.start(Job::Text(turn.clone())), output, &mut answer).await?;
        show::cost(&answer);
        self.attachments.clear();
        self.request.messages = turn.messages;
        self.request.messages.push(answer.message);
        last::keep(self.session, &self.request.messages).await;
        Ok(())
    }

    async fn choose_model(&mut self, name: Option<&str>) -> Result<()> {
        if let Some(name) = name {
            self.session.switch_to(name).await?;
        }
        terminal::aside(&format!("The model is {}.\n", self.session.first_choice()?));
        Ok(())
    }

    async fn save(&mut self, path: PathBuf) -> Result<()> {
        transcript::save(&path, &self.request.messages, self.saved.contains(&path)).await?;
        terminal::aside(&format!("Saved in {}.\n", path.display()));
        self.saved.push(path);
        Ok(())
    }

    fn clear(&mut self) -> Result<()> {
        self.request.messages.retain(|message| message.role == Role::System);
        self.saved.clear();
        last::remove()
    }
}
