//! The `agent` section of the configuration. Times are in seconds.

use std::{collections::BTreeMap, fmt, path::PathBuf};

use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::tools::{Remote, SERVER_SEPARATOR};

/// How an agent works, and when it stops.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentConfig {
    /// The route or model, where neither the run nor its phase names one.
    pub model: Option<String>,
    /// The route or model for steps at which every usual provider is down. Without it, the run pauses.
    pub safe_mode: Option<String>,
    /// The system prompt.
    pub instructions: Option<String>,
    /// The stages of a run, in order. With none, there is one that does everything.
    pub phases: Vec<Phase>,
    /// The most replies of the model in a run. The default is 20.
    #[default(20)]
    pub max_steps: u32,
    /// No step begins once a run has used this many tokens.
    pub max_tokens: Option<u64>,
    /// The longest that a run goes on, counted afresh when it is resumed.
    pub max_seconds: Option<u32>,
    /// The size of the context, in place of the one that the provider states.
    pub context_tokens: Option<u64>,
    /// The tools that run without approval. A `*` at the end of a name matches the rest.
    pub allow: Vec<String>,
    /// How long one tool may take. The default is 120.
    #[default(120)]
    pub tool_timeout: u32,
    /// The most bytes of text that the model gets from one call. The default is 32 KiB, about 8,000 tokens.
    #[default(32 << 10)]
    pub max_tool_output: usize,
    /// The most tools that run at once. The default is 8.
    #[default(8)]
    pub parallel_tools: usize,
    /// The MCP servers by name, for [`Toolbox::connect`](crate::Toolbox::connect).
    pub mcp_servers: BTreeMap<String, McpServer>,
}

/// A stage of a run. It ends when the model answers without a tool, and the last one's answer is the run's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Phase {
    /// `planning`, `gathering` and `synthesis` bring their own instructions.
    pub name: String,
    /// What the model is told when it begins.
    pub instructions: Option<String>,
    /// Its route or model.
    pub model: Option<String>,
    /// The most steps before the next phase begins.
    pub max_steps: Option<u32>,
    /// Whether tools may be called. They may by default, except in `planning` and `synthesis`.
    pub tools: Option<bool>,
}

/// An MCP server: a program that speaks over its standard input and output, or a URL.
///
/// `args`, `env`, `url` and `headers` may hold secrets. `Debug` hides them, but they serialise as they are, since the server needs them.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct McpServer {
    /// The program: a path, or a name to look up in the `PATH` of `env`.
    #[serde(default)]
    pub command: PathBuf,
    /// Its arguments.
    #[serde(default)]
    pub args: Vec<String>,
    /// Its whole environment. Nothing is inherited, so no vendor's key reaches it.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// The folder in which it runs.
    pub cwd: Option<PathBuf>,
    /// In place of a program, the address of a server that speaks Streamable HTTP.
    pub url: Option<String>,
    /// What is sent with each request to that address, such as `authorization`.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// The tools to offer the model, by the server's names for them. The default is all.
    pub tools: Option<Vec<String>>,
}

impl fmt::Debug for McpServer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("McpServer").field("command", &self.command).finish_non_exhaustive()
    }
}

impl McpServer {
    fn problem(&self) -> Option<String> {
        let has_command = !self.command.as_os_str().is_empty();
        let has_process = has_command || !self.args.is_empty() || !self.env.is_empty() || self.cwd.is_some();
        match &self.url {
            Some(_) if has_process => Some("has a `url`, so it takes no `command`, `args`, `env` or `cwd`".into()),
            Some(url) => Remote::new(url, self).err(),
            None if !has_command => Some("needs a `command` or a `url`".into()),
            None => (!self.headers.is_empty()).then(|| "takes `headers` only with a `url`".into()),
        }
    }
}

impl Phase {
    pub(crate) fn instructions(&self) -> Option<&str> {
        let usual = match self.name.as_str() {
            "planning" => "First write a short plan: what you need to find out, and with which tools. Call none yet.",
            "gathering" => "Now use the tools to gather what the task needs. When you have it, say what you found.",
            "synthesis" => "Now write the final answer to the task from what you have. Call no more tools.",
            _ => return self.instructions.as_deref(),
        };
        Some(self.instructions.as_deref().unwrap_or(usual))
    }

    pub(crate) fn has_tools(&self) -> bool {
        self.tools.unwrap_or(!matches!(self.name.as_str(), "planning" | "synthesis"))
    }
}

impl AgentConfig {
    /// Everything that is wrong, each as a key and a message.
    pub fn problems(&self) -> Vec<(String, String)> {
        let zeros = [
            ("max_steps", self.max_steps == 0),
            ("max_tokens", self.max_tokens == Some(0)),
            ("max_seconds", self.max_seconds == Some(0)),
            ("context_tokens", self.context_tokens == Some(0)),
            ("tool_timeout", self.tool_timeout == 0),
            ("max_tool_output", self.max_tool_output == 0),
            ("parallel_tools", self.parallel_tools == 0),
        ];
        let mut problems = Vec::new();
        let mut reject = |key: String, message: &str| problems.push((key, message.to_owned()));
        for (key, _) in zeros.into_iter().filter(|&(_, is_zero)| is_zero) {
            reject(key.into(), "must be at least 1");
        }
        for (index, phase) in self.phases.iter().enumerate() {
            if phase.max_steps == Some(0) {
                reject(format!("phases[{index}].max_steps"), "must be at least 1");
            }
            if phase.instructions().is_none() {
                let rule = "needs `instructions`, unless it is named planning, gathering or synthesis";
                reject(format!("phases[{index}]"), rule);
            }
        }
        // Otherwise what `allow` says of one server's tools could match another's.
        let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        for name in self.mcp_servers.keys().filter(|name| !name.split('_').all(is_word)) {
            let rule =
                format!("a name is letters, digits and `-`, with single `_` between: `{SERVER_SEPARATOR}` ends it");
            reject(format!("mcp_servers.{name}"), &rule);
        }
        for (name, server) in &self.mcp_servers {
            if let Some(problem) = server.problem() {
                reject(format!("mcp_servers.{name}"), &problem);
            }
        }
        problems
    }

    /// Every route or model that it names.
    pub fn models(&self) -> impl Iterator<Item = &str> {
        let of_phases = self.phases.iter().filter_map(|phase| phase.model.as_deref());
        self.model.iter().chain(&self.safe_mode).map(String::as_str).chain(of_phases)
    }

    pub(crate) fn allows(&self, tool: &str) -> bool {
        self.allow.iter().any(|name| name.strip_suffix('*').map_or(name == tool, |start| tool.starts_with(start)))
    }
}
