//! An answer as people read it: the text on standard output, and the rest beside it.

use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use tolmach::{Answer, Event, FinishReason};

use super::summary;
use crate::{
    output::{Output, terminal},
    session::Call,
};

/// Shows an answer as it arrives, and gathers it.
pub async fn answer(mut call: Call<'_>, output: &mut Output, answer: &mut Answer) -> Result<()> {
    // The reasoning is shown faintly, and only on a terminal.
    let shows_reasoning = io::stderr().is_terminal();
    let mut is_reasoning = false;
    let mut outcome = Ok(());
    while let Some(batch) = call.next_batch().await {
        for event in batch {
            match &event {
                Event::Reasoning { text, .. } if shows_reasoning => {
                    output.settle().flush().await?;
                    is_reasoning = true;
                    write!(io::stderr(), "{}", console::style(terminal::escape_controls(text)).for_stderr().dim()).ok();
                }
                Event::Text { text, .. } => {
                    end_reasoning(&mut is_reasoning);
                    output.text(text);
                }
                _ => {}
            }
            outcome = answer.push(event);
        }
        output.flush().await?;
    }
    end_reasoning(&mut is_reasoning);
    output.settle().flush().await?;
    outcome?;

    for tool_call in answer.message.tool_calls() {
        output.json(&summary::tool_call(tool_call))?.flush().await?;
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

fn end_reasoning(is_reasoning: &mut bool) {
    if std::mem::take(is_reasoning) {
        terminal::aside("\n\n");
    }
}
