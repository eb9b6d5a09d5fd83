//! `tolmach adapter`, for authors and operators.

mod add;
mod component;
mod config_text;
mod inspect;
mod list;
mod new;
mod push;
mod remove;
mod test;
mod validate;

use crate::failure::as_json_if;

#[derive(clap::Subcommand)]
pub enum AdapterCommand {
    /// Make a project with a working adapter
    New(new::New),
    /// Run the conformance kit over an adapter
    Test(test::Test),
    /// Show what an adapter is and what it asks for
    Inspect(inspect::Inspect),
    /// Publish an adapter to an OCI registry
    Push(push::Push),
    /// Install or upgrade an adapter, pinned, with the grants that you agree to
    Add(Box<add::Add>),
    /// List the adapters that the configuration adds
    List(list::List),
    /// Take an adapter and its providers out of the configuration
    Remove(remove::Remove),
}

impl AdapterCommand {
    pub async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::New(command) => command.run().await,
            Self::Test(command) => command.run().await,
            Self::Inspect(command) => command.run().await,
            Self::Push(command) => command.run().await,
            Self::Add(command) => command.run().await,
            Self::List(command) => as_json_if(command.json, command.run()).await,
            Self::Remove(command) => command.run().await,
        }
    }
}
