//! A run as people follow it: its steps on standard error, and its answer on standard output.

use std::{collections::HashSet, path::Path};

use anyhow::{Result, anyhow};
use serde_json::json;
use tolmach::{
    Answer, Error, ErrorCode, Event, ToolOutput, ToolResult,
    agent::{AgentEvent, Outcome, Stop},
};

use crate::{
    failure::Reported,
    output::{Output, progress::Progress, terminal},
};

const MAX_SHOWN_CHARS: usize = 160;

#[derive(Default)]
pub struct Show {
    step: u32,
    progress: Option<Progress>,
    /// Each request repeats the history, and so its warnings.
    warned: HashSet<String>,
}

impl Show {
    pub fn event(&mut self, event: &AgentEvent) {
        let line = match event {
            AgentEvent::Step(step) => {
                self.step = *step;
                self.progress = Some(Progress::start("thinking"));
                return;
            }
            AgentEvent::Model(event) => {
                if event.is_terminal() {
                    self.progress = None;
                }
                match event {
                    Event::Warning(warning) if self.warned.insert(warning.message.clone()) => {
                        format!("warning: {}", warning.message)
                    }
                    _ => return,
                }
            }
            AgentEvent::Phase(name) => format!("phase {name}"),
            AgentEvent::Replied(answer) => self.reply(answer),
            AgentEvent::ToolStarted(call) => format!("  > {} {}", call.name, excerpt(&call.arguments)),
            AgentEvent::ToolFinished(result) => describe(result),
            AgentEvent::ToolInterrupted(call) => format!(
                "warning: {} {} was running when the run stopped. It may have taken effect, and is not run again",
                call.name,
                excerpt(&call.arguments)
            ),
            AgentEvent::Corrected(why) => {
                format!("  the reply can't be used: {}", why.lines().next().unwrap_or_default())
            }
            AgentEvent::Restarted(error) => format!("warning: the reply broke off and is asked for again: {error}"),
            AgentEvent::SafeMode(error) => format!("warning: trying the safe-mode route: {error}"),
            AgentEvent::Summarised(count) => format!("summarised {count} older messages"),
            _ => return,
        };
        Progress::tell(self.progress.as_ref(), &(line + "\n"));
    }

    fn reply(&self, answer: &Answer) -> String {
        let failed =
            answer.attempts.iter().filter_map(|attempt| Some(format!("{} ({})", attempt.provider, attempt.code?)));
        let failed = failed.collect::<Vec<_>>().join(", ");
        let after = if failed.is_empty() { failed } else { format!(", after {failed}") };
        format!("step {} [{}{after}] {}", self.step, answer.provider, excerpt(&answer.text())).trim_end().to_owned()
    }
}

fn describe(result: &ToolResult) -> String {
    let said = match result.output.first() {
        Some(ToolOutput::Text(text)) => text,
        Some(ToolOutput::Media(media)) => &media.media_type,
        _ => "",
    };
    format!("  {} {}: {}", if result.is_error { '!' } else { '<' }, excerpt(&result.name), excerpt(said))
}

/// The start of a text, on one line, so that it can't pass for a line of ours.
fn excerpt(text: &str) -> String {
    let mut characters = text.trim().chars().map(|c| if c.is_whitespace() { ' ' } else { c });
    let start: String = characters.by_ref().take(MAX_SHOWN_CHARS).collect();
    if characters.next().is_some() { start + "…" } else { start }
}

/// Shows how the run ended. Anything but an answer is an error.
pub async fn outcome(Outcome { stop, state, .. }: &Outcome, file: &Path, as_json: bool) -> Result<()> {
    let mut output = Output::new();
    let totals = state.totals;
    let error = if let Stop::Paused(error) | Stop::Failed(error) = stop { Some(error) } else { None };
    if as_json {
        output.json(&json!({
            "stop": stop.as_str(), "answer": state.answer, "error": error, "steps": state.steps,
            "state": state.answer.is_none().then(|| file.to_string_lossy()),
            "usage": {"input_tokens": totals.input_tokens, "output_tokens": totals.output_tokens, "partial": totals.tokens_partial},
            "cost": {"usd": totals.cost_usd, "partial": totals.cost_partial},
        }))?;
    } else if let Some(answer) = &state.answer {
        output.line(answer);
    }
    let printed = output.flush().await;
    let plural = if state.steps == 1 { "" } else { "s" };
    terminal::aside(&format!("{stop}\n{} step{plural}, {totals}\n", state.steps));
    if state.answer.is_some() {
        return printed;
    }
    let config = state.config.as_ref().map(|path| format!(" --config {}", path.display())).unwrap_or_default();
    let more = match stop {
        Stop::StepLimit => " --max-steps N",
        Stop::TokenLimit => " --max-tokens N",
        _ => "",
    };
    terminal::aside(&format!("to go on: tolmach agent --resume {}{config}{more}\n", file.display()));
    let error = if *stop == Stop::Interrupted {
        Error::new(ErrorCode::Cancelled, "interrupted").into()
    } else {
        anyhow!("{stop}")
    };
    Err(error.context(Reported))
}
