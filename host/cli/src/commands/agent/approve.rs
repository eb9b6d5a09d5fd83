//! Asks the user before a tool runs.

use std::io::{self, IsTerminal};

use tolmach::{ToolCall, agent::Approver, async_trait};

use crate::output::terminal;

pub struct AskUser;

#[async_trait]
impl Approver for AskUser {
    async fn approve(&self, ToolCall { name, arguments, .. }: &ToolCall) -> bool {
        if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
            let advice = "to let it run, add it to `agent.allow` or use --allow";
            terminal::tell("warning", format_args!("refused {name}, since there is no terminal to ask on; {advice}"));
            return false;
        }
        // In full, since what is left out could be what matters.
        terminal::aside(&format!("  {name} {arguments}\n  Run {name}? [y/N] "));
        let line = tokio::task::spawn_blocking(|| io::stdin().lines().next()).await;
        matches!(line, Ok(Some(Ok(line))) if matches!(line.trim().to_lowercase().as_str(), "y" | "yes"))
    }
}
