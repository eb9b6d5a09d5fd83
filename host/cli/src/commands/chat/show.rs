//! An answer as people read it: the text on standard output, and the rest beside it.

use std::{
    collections::HashSet,
    io::{self, IsTerminal, Write},
};

use anyhow::Result;
use tolmach::{Answer, Citation, Event, FinishReason, Message};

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
                    faint(text);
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

    let sources = sources(&answer.message);
    if !sources.is_empty() {
        terminal::aside(&format!("\n{sources}"));
    }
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

/// On a terminal, says who answered and what that cost.
pub fn cost(answer: &Answer) {
    if !io::stderr().is_terminal() {
        return;
    }
    let model = answer.model.as_ref().map(|model| format!("{}/{model}", answer.provider));
    let counts = answer.usage.input_tokens.zip(answer.usage.output_tokens);
    let tokens = counts.map(|(input, output)| format!("{input} tokens in, {output} out"));
    let cost = answer.cost_usd().map(|usd| if usd < 0.01 { format!("${usd:.6}") } else { format!("${usd:.3}") });
    let facts: Vec<_> =
        [model.unwrap_or_else(|| answer.provider.clone())].into_iter().chain(tokens).chain(cost).collect();
    // An answer that went to a pipe may have left its line open, on this very terminal.
    let start = if io::stdout().is_terminal() { "" } else { "\n" };
    faint(&format!("{start}[{}]\n", facts.join(", ")));
}

/// A line for each source that a message cites.
pub fn sources(message: &Message) -> String {
    let name = |Citation { title, url, quote, .. }: &Citation| match (title, url) {
        (Some(title), Some(url)) if title != url => Some(format!("{title} <{url}>")),
        _ => url.as_ref().or(title.as_ref()).or(quote.as_ref()).cloned(),
    };
    let mut seen = HashSet::new();
    let names = message.parts.iter().flat_map(|part| &part.citations).filter_map(name);
    let names = names.filter(|name| seen.insert(name.clone()));
    names.zip(1..).map(|(name, number)| format!("{number}. {}\n", name.replace('\n', " "))).collect()
}

fn faint(text: &str) {
    write!(io::stderr(), "{}", console::style(terminal::escape_controls(text)).for_stderr().dim()).ok();
}

fn end_reasoning(is_reasoning: &mut bool) {
    if std::mem::take(is_reasoning) {
        terminal::aside("\n\n");
    }
}
