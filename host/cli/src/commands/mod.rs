//! The commands, one to a file.

#[cfg(feature = "authoring")]
mod adapter;
#[cfg(feature = "agent")]
mod agent;
mod chat;
mod check;
mod completions;
mod download;
#[cfg(feature = "authoring")]
mod edge;
mod embed;
mod health;
mod image;
#[cfg(feature = "server")]
mod keys;
mod models;
mod rerank;
#[cfg(feature = "server")]
mod serve;
mod speak;
#[cfg(feature = "tokenizer")]
mod tokens;
mod transcribe;
#[cfg(feature = "server")]
mod usage;

use crate::{failure::as_json_if, once, setup::ConfigArguments};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Stream a model's answer, or hold a conversation
    Chat(Box<chat::Chat>),
    /// Validate the configuration, offline
    Check(ConfigArguments),
    /// List the providers' models
    Models(models::Models),
    /// Probe each provider and show its latency
    Health(health::Health),
    /// Get local models ahead of their use, and print their paths
    Download(download::Download),
    /// Turn text into speech
    Speak(speak::Speak),
    /// Turn speech into text
    Transcribe(transcribe::Transcribe),
    /// Draw pictures
    Image(image::Image),
    /// Print a vector for each text
    Embed(embed::Embed),
    /// Order documents by how well each answers a query
    Rerank(rerank::Rerank),
    /// Count the tokens in a prompt
    #[cfg(feature = "tokenizer")]
    Tokens(Box<tokens::Tokens>),
    /// Serve the providers to OpenAI's, Anthropic's and Google's clients over HTTP
    #[cfg(feature = "server")]
    Serve(serve::Serve),
    /// Make keys for the server's clients
    #[command(subcommand)]
    #[cfg(feature = "server")]
    Keys(keys::KeysCommand),
    /// Show the server's tokens and cost by day, key and model
    #[cfg(feature = "server")]
    Usage(usage::Usage),
    /// Work on a task with tools, step by step
    #[cfg(feature = "agent")]
    Agent(Box<agent::Agent>),
    /// Write, test, publish and install adapters
    #[command(subcommand)]
    #[cfg(feature = "authoring")]
    Adapter(adapter::AdapterCommand),
    /// Pack an adapter for an edge runtime
    #[command(subcommand)]
    #[cfg(feature = "authoring")]
    Edge(edge::EdgeCommand),
    /// Print a script that completes these commands in a shell
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Chat(command) => once(command.run()),
            Self::Check(config) => once(check::run(config)),
            Self::Models(command) => once(as_json_if(command.json, command.run())),
            Self::Health(command) => once(as_json_if(command.json, command.run())),
            Self::Download(command) => once(command.run()),
            Self::Speak(command) => once(command.run()),
            Self::Transcribe(command) => once(as_json_if(command.json, command.run())),
            Self::Image(command) => once(command.run()),
            Self::Embed(command) => once(as_json_if(command.json, command.run())),
            Self::Rerank(command) => once(as_json_if(command.json, command.run())),
            #[cfg(feature = "tokenizer")]
            Self::Tokens(command) => once(as_json_if(command.json, command.run())),
            #[cfg(feature = "server")]
            Self::Serve(command) => command.run(),
            #[cfg(feature = "server")]
            Self::Keys(command) => once(command.run()),
            #[cfg(feature = "server")]
            Self::Usage(command) => once(as_json_if(command.json, command.run())),
            #[cfg(feature = "agent")]
            Self::Agent(command) => once(as_json_if(command.json, command.run())),
            #[cfg(feature = "authoring")]
            Self::Adapter(command) => once(command.run()),
            #[cfg(feature = "authoring")]
            Self::Edge(command) => once(command.run()),
            Self::Completions(command) => once(command.run()),
        }
    }
}
