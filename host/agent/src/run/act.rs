//! Act and observe: gives each call in the last message exactly one result.

use std::mem;

use futures_util::{FutureExt, StreamExt, stream::FuturesUnordered};
use tolmach_core::{Message, Role, ToolCall, ToolResult};

use super::Run;
use crate::{AgentEvent, Stop, state::CallState, tools::Checked};

const INTERRUPTED: &str = "The run was stopped while this tool was running, so it may or may not have taken effect. \
    It was not run again. Find out before you repeat it.";

impl<'a> Run<'a> {
    pub(super) async fn act(&mut self) -> Result<(), Stop> {
        let calls: Vec<_> = self.state.messages().last().into_iter().flat_map(Message::tool_calls).cloned().collect();
        // Every question is asked first, so that no tool's time runs out while a person thinks.
        let mut approved = Vec::new();
        for (index, call) in calls.into_iter().enumerate().take(self.state.calls.len()) {
            match self.state.calls[index] {
                CallState::Finished(_) => {}
                CallState::Running => {
                    self.emit(AgentEvent::ToolInterrupted(call.clone())).await;
                    self.observe(index, call.failure(INTERRUPTED)).await?;
                }
                CallState::Waiting => match self.unless_interrupted(self.authorise(&call)).await? {
                    Ok(checked) => approved.push((index, checked)),
                    Err(why) => self.observe(index, call.failure(why)).await?,
                },
            }
        }
        self.run_tools(approved).await?;

        let results = mem::take(&mut self.state.calls).into_iter().filter_map(|call| match call {
            CallState::Finished(result) => Some(result),
            CallState::Waiting | CallState::Running => None,
        });
        self.state.history.messages.push(Message::new(Role::User, results));
        Ok(())
    }

    /// The call, if it may run, or else what to tell the model.
    async fn authorise(&self, call: &ToolCall) -> Result<Checked<'a>, String> {
        let agent = self.agent;
        if !self.may_use_tools() {
            return Err("No tools can be used now. Answer without them.".into());
        }
        let checked = agent.tools.check(call)?;
        if agent.config.allows(&call.name) || agent.approver.approve(&checked.call).await {
            Ok(checked)
        } else {
            Err("The user has not approved this call, so it did not run.".into())
        }
    }

    async fn run_tools(&mut self, approved: Vec<(usize, Checked<'a>)>) -> Result<(), Stop> {
        let config = &self.agent.config;
        let mut waiting = approved.into_iter();
        let mut running = FuturesUnordered::new();
        loop {
            let starting: Vec<_> = waiting.by_ref().take(config.parallel_tools - running.len()).collect();
            if !starting.is_empty() {
                self.check_interruption()?;
                for &(index, _) in &starting {
                    self.state.calls[index] = CallState::Running;
                }
                self.save().await?;
            }
            for (index, checked) in starting {
                self.emit(AgentEvent::ToolStarted(checked.call.clone())).await;
                running.push(checked.run(config).map(move |result| (index, result)));
            }
            match self.unless_interrupted(running.next()).await? {
                Some((index, result)) => self.observe(index, result).await?,
                None => return Ok(()),
            }
        }
    }

    async fn observe(&mut self, index: usize, result: ToolResult) -> Result<(), Stop> {
        self.state.calls[index] = CallState::Finished(result.clone());
        self.save().await?;
        self.emit(AgentEvent::ToolFinished(result)).await;
        Ok(())
    }
}
