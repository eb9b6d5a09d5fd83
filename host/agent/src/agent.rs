//! A provider, tools and rules, ready to run tasks.

use std::{error::Error, io, sync::Arc};

use async_trait::async_trait;
use tolmach_core::{Extra, Provider, ToolCall};

use crate::{AgentConfig, Toolbox};

/// Decides on each call that the configuration doesn't allow outright. A closure from a call to a `bool` is one.
#[async_trait]
pub trait Approver: Send + Sync {
    /// Whether the tool may run. The arguments fit its schema, and are written just as the tool will get them.
    async fn approve(&self, call: &ToolCall) -> bool;
}

#[async_trait]
impl<F: Fn(&ToolCall) -> bool + Send + Sync> Approver for F {
    async fn approve(&self, call: &ToolCall) -> bool {
        self(call)
    }
}

/// Why an agent or one of its tools could not be set up.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum AgentSetupError {
    #[error("{}", .0.iter().map(|(key, message)| format!("{key}: {message}")).collect::<Vec<_>>().join("; "))]
    Config(Vec<(String, String)>),
    #[error(transparent)]
    Model(#[from] tolmach_core::Error),
    #[error("the tool `{tool}` {problem}")]
    Tool { tool: String, problem: String },
    #[error("the tool `{tool}` has a bad schema")]
    Schema { tool: String, source: Box<dyn Error + Send + Sync> },
    #[error("the MCP server `{server}` could not be started (a bare command is looked up in the PATH of its `env`)")]
    Spawn { server: String, source: io::Error },
    #[error("the MCP server `{server}` did not start{}{stderr}", if stderr.is_empty() { "" } else { "; it said: " })]
    Handshake { server: String, stderr: String, source: Box<dyn Error + Send + Sync> },
    #[error("the MCP server `{server}` {problem}")]
    Server { server: String, problem: String },
}

/// A provider, tools and rules, ready to run tasks.
pub struct Agent {
    pub(crate) provider: Arc<dyn Provider>,
    pub(crate) tools: Toolbox,
    pub(crate) config: AgentConfig,
    pub(crate) approver: Box<dyn Approver>,
    pub(crate) extra: Extra,
}

impl Agent {
    /// An agent that refuses the tools that `config` doesn't allow. It fails now if `config` names an unknown model.
    pub fn new(provider: Arc<dyn Provider>, tools: Toolbox, config: AgentConfig) -> Result<Self, AgentSetupError> {
        let problems = config.problems();
        if !problems.is_empty() {
            return Err(AgentSetupError::Config(problems));
        }
        config.models().try_for_each(|model| provider.profile(Some(model)).map(drop))?;
        Ok(Self { provider, tools, config, approver: Box::new(|_: &ToolCall| false), extra: Extra::new() })
    }

    /// The same agent, asking this about the tools that its configuration doesn't allow.
    #[must_use]
    pub fn approver(self, approver: impl Approver + 'static) -> Self {
        Self { approver: Box::new(approver), ..self }
    }

    /// The same agent, adding these vendors' own settings to each request.
    #[must_use]
    pub fn extra(self, extra: Extra) -> Self {
        Self { extra, ..self }
    }
}
