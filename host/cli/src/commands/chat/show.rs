//! An answer as people read it: the text on standard output, and the rest beside it.

use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use tolmach::{Answer, Event, FinishReason};

use super::summary::Call as ToolCall;
use crate::{
    output::{Output, terminal},
    session::Call,
};

/// Shows an answer as it arrives, and gathers it.
pub async fn answer(mut call: Call, output: &mut Output, answer: &mut Answer) -> Result<()> {
    let mut reasoning = Reasoning { shown: io::stderr().is_terminal(), under_way: false };
    let mut outcome = Ok(());
    while let Some(batch) = call.next_batch().await {
        for event in batch {
            match &event {
                Event::Reasoning { text, .. } if reasoning.shown => {
                    output.settle().flush().await?;
                    reasoning.add(text);
                }
                Event::Text { text, .. } => {
                    reasoning.end();
                    output.text(text);
                }
                _ => {}
            }
            outcome = answer.push(event);
        }
        output.flush().await?;
    }
    reasoning.end();
    output.settle().flush().await?;
    outcome?;

    for tool_call in answer.message.tool_calls() {
        output.json(&ToolCall::of(tool_call))?.flush().await?;
    }
    for media in answer.message.media() {
        terminal::tell("warning", format_args!("the answer also holds {}, which --json gives", media.media_type));
    }
    match answer.finish.reason {
        FinishReason::Length => terminal::tell("warning", "the answer was cut short by a limit on tokens"),
        FinishReason::ContentFilter => terminal::tell("warning", "the model refused, or a filter cut the answer short"),
        FinishReason::Stop | FinishReason::ToolCalls => {}
        _ => {
            let word = answer.finish.vendor.as_deref().unwrap_or("no reason given");
            terminal::tell("warning", format_args!("the answer may be incomplete ({word})"));
        }
    }
    Ok(())
}

/// The model's reasoning, shown faintly where standard error is a terminal.
struct Reasoning {
    shown: bool,
    under_way: bool,
}

impl Reasoning {
    fn add(&mut self, text: &str) {
        self.under_way = true;
        write!(io::stderr(), "{}", console::style(terminal::escape_controls(text)).for_stderr().dim()).ok();
    }

    fn end(&mut self) {
        if std::mem::take(&mut self.under_way) {
            terminal::aside("\n\n");
        }
    }
}
