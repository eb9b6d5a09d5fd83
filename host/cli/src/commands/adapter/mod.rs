//! `tolmach adapter`, for authors and operators.

mod test;

#[derive(clap::Subcommand)]
pub enum AdapterCommand {
    /// Run the conformance kit over an adapter
    Test(test::Test),
}

impl AdapterCommand {
    pub async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Test(command) => command.run().await,
        }
    }
}
