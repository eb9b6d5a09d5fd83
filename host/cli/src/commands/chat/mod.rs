//! `tolmach chat`

mod conversation;
pub mod request;
pub mod show;
mod summary;

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};
use tolmach::{Answer, Event, Job, Message, Request, Role};

use self::{
    conversation::last,
    request::{Prompt, Settings},
};
use crate::{
    failure::{self, Reported},
    output::Output,
    session::{Call, CallArguments, Session},
};

#[derive(clap::Args)]
pub struct Chat {
    #[command(flatten)]
    call: CallArguments,
    /// Go on with the last conversation that was held on a terminal, with its model unless -m names another
    #[arg(long = "continue", conflicts_with = "raw")]
    continues: bool,
    /// Print one JSON object when the answer is complete
    #[arg(long)]
    json: bool,
    /// Print each event as a line of JSON
    #[arg(long, conflicts_with = "json")]
    events: bool,
    #[command(flatten)]
    prompt: Prompt,
    #[command(flatten)]
    settings: Settings,
}

impl Chat {
    pub async fn run(mut self) -> Result<()> {
        let mut output = Output::new();
        let mut answer = Answer::default();
        let result = self.ask(&mut output, &mut answer).await;
        match &result {
            Ok(()) if self.json => output.json(&summary::answered(&answer))?,
            Err(error) if self.json => output.json(&summary::failed(failure::coded(error), &answer))?,
            Err(error) if self.events && !failure::is_closed_pipe(error) => {
                output.json(&Event::Error(failure::coded(error)))?
            }
            _ => return result,
        };
        let flushed = output.flush().await;
        result.map_err(|error| error.context(Reported)).and(flushed)
    }

    async fn ask(&mut self, output: &mut Output, answer: &mut Answer) -> Result<()> {
        let mut request = self.settings.apply(self.prompt.opening()?)?;
        ensure!(request.logprobs.is_none() || self.json || self.events, "--logprobs needs --json or --events");
        if self.continues {
            let last = last::read(&self.call)?;
            self.call.model = self.call.model.take().or(last.model);
            resume(&mut request, last.history.messages);
        }
        if self.prompt.is_open_ended() && io::stdin().is_terminal() && !self.json && !self.events {
            let attachments = self.prompt.attachments()?;
            let converse = async |session: &mut Session<'_>| {
                session.prepare(self.call.model.as_deref()).await?;
                conversation::hold(session, request, attachments, output).await
            };
            return self.call.session(converse).await;
        }
        self.prompt.ask(&mut request).await?;

        let ask = async |session: &mut Session<'_>| {
            session.prepare(self.call.model.as_deref()).await?;
            let earlier = self.continues.then(|| request.messages.clone());
            self.show(session.start(Job::Text(request)), output, answer).await?;
            if let Some(mut messages) = earlier {
                messages.push(answer.message.clone());
                last::keep(session, &messages).await;
            }
            Ok(())
        };
        self.call.session(ask).await
    }

    async fn show(&self, mut call: Call<'_>, output: &mut Output, answer: &mut Answer) -> Result<()> {
        if !self.json && !self.events {
            return show::answer(call, output, answer).await.map(|()| show::cost(answer));
        }
        if self.events {
            call.hide_progress();
        }
        while let Some(batch) = call.next_batch().await {
            for event in batch {
                // An error is printed last, like one that comes before the call.
                let is_printed = self.events && !matches!(event, Event::Error(_));
                if is_printed {
                    output.json(&event)?;
                }
                if !is_printed || self.continues {
                    answer.push(event)?;
                }
            }
            output.flush().await?;
        }
        Ok(())
    }
}

/// Adds an earlier conversation's turns. Its instructions stay unless the request has its own.
fn resume(request: &mut Request, earlier: Vec<Message>) {
    let has_instructions = !request.messages.is_empty();
    request.messages.extend(earlier.into_iter().filter(|message| !has_instructions || message.role != Role::System));
}
