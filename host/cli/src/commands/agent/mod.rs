//! `tolmach agent`

mod runs;
mod show;

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use futures_util::{StreamExt, future::join_all};
use tolmach::{
    ConfigFile, Problem, Provider, ToolCall,
    agent::{self, AgentConfig, AgentEvent, Approver, State, StateFile, Stop, Toolbox},
    async_trait,
};

use self::{runs::RunArguments, show::Show};
use crate::{
    output::terminal,
    session::{CallArguments, Session},
};

#[derive(clap::Args)]
pub struct Agent {
    #[command(flatten)]
    run: RunArguments,
    #[command(flatten)]
    call: CallArguments,
    /// Run this tool without asking; a `*` at the end matches the rest of a name
    #[arg(long, value_name = "TOOL")]
    allow: Vec<String>,
    /// The most steps in the whole run [default: the configuration's, else 20]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_steps: Option<u32>,
    /// Begin no step once the whole run has used this many tokens
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_tokens: Option<u64>,
    /// Print the outcome as one JSON object
    #[arg(long)]
    pub json: bool,
}

/// The `agent` section, checked, with each server's folder relative to the file.
pub fn configuration(file: &ConfigFile) -> Result<AgentConfig, tolmach::ConfigError> {
    let mut config: AgentConfig = file.section("agent")?;
    let problems = config.problems();
    if !problems.is_empty() {
        let problems = problems.into_iter().map(|(key, message)| Problem::new(format!("agent.{key}"), message));
        return Err(file.error(problems));
    }
    for server in config.mcp_servers.values_mut().filter(|server| server.url.is_none()) {
        // Never the current folder unasked: launchers such as npx run what they find there.
        server.cwd = Some(file.resolve(&server.cwd.take().unwrap_or_else(|| PathBuf::from("."))));
    }
    Ok(config)
}

impl Agent {
    pub async fn run(self) -> Result<()> {
        let given = self.call.config.config.as_deref();
        let file = ConfigFile::find(given)?;
        let mut config = configuration(&file)?;
        config.allow.extend(self.allow.iter().cloned());
        config.max_steps = self.max_steps.unwrap_or(config.max_steps);
        config.max_tokens = self.max_tokens.or(config.max_tokens);

        let (mut state, claimed) = self.run.state(&file, given.is_some())?;
        state.model = self.call.model.clone().or(state.model);
        let models: Vec<_> = config.models().map(String::from).chain(state.model.clone()).collect();
        let work = async |session: &mut Session<'_>| self.work(session, config, state, claimed).await;
        self.call.session_knowing(&models, work).await
    }

    async fn work(
        &self,
        session: &Session<'_>,
        config: AgentConfig,
        state: State,
        file: Option<StateFile>,
    ) -> Result<()> {
        let host = &session.host;
        let usual = state.model.as_deref().or(config.model.as_deref());
        for model in config.models().map(Some).chain([usual]) {
            session.prepare(model).await?;
            // Whether a provider has tools is known once it is loaded. If it can't be, its calls will say why.
            host.provider(&host.profile(model)?.name).await.ok();
        }
        let mut tools = Toolbox::default();
        let mut servers = Vec::new();
        let options = session.options();
        for (name, server) in &config.mcp_servers {
            servers.push(options.unless_interrupted(tools.connect(name, server)).await??);
        }
        if servers.is_empty() {
            terminal::tell("note", "the model has no tools, since the configuration has no `agent.mcp_servers`");
        }
        let extra = self.call.extra.iter().cloned().collect();
        let agent = agent::Agent::new(Arc::new(host.clone()), tools, config)?.approver(AskUser).extra(extra);

        let file = file.map_or_else(|| self.run.create(&state), Ok)?;
        let mut events = agent.run(state, Some(file.clone()), options);
        let mut show = Show::default();
        let mut result = Ok(());
        while let Some(event) = events.next().await {
            let AgentEvent::Stopped(outcome) = event else {
                show.event(&event);
                continue;
            };
            result = show::outcome(&outcome, file.path(), self.json).await;
            if matches!((&outcome.stop, &result), (Stop::Answered(_), Ok(()))) {
                runs::forget_if_ours(file);
            }
            break;
        }
        join_all(servers.into_iter().map(|server| server.close())).await;
        result
    }
}

/// Asks the user before a tool runs.
struct AskUser;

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
