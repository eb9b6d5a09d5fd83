//! `tolmach adapter`, for authors and operators.

mod add;
mod component;
mod inspect;
mod new;
mod push;
mod test;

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
    Add(add::Add),
}

impl AdapterCommand {
    pub async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::New(command) => command.run().await,
            Self::Test(command) => command.run().await,
            Self::Inspect(command) => command.run().await,
            Self::Push(command) => command.run().await,
            Self::Add(command) => command.run().await,
        }
    }
}
