//! Asks the user before a tool runs.

use tolmach::{ToolCall, agent::Approver, async_trait};

use crate::output::terminal;

pub struct AskUser;

#[async_trait]
impl Approver for AskUser {
    async fn approve(&self, ToolCall { name, arguments, .. }: &ToolCall) -> bool {
        if !terminal::can_ask() {
            let advice = "to let it run, add it to `agent.allow` or use --allow";
            terminal::tell("warning", format_args!("refused {name}, since there is no terminal to ask on; {advice}"));
            return false;
        }
        // In full, since what is left out could be what matters.
        terminal::ask(&format!("  {name} {arguments}\n  Run {name}?")).await
    }
}
