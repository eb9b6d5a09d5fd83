//! `tolmach adapter new`

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use tolmach_authoring::scaffold::{Language, Project};

use crate::output::Output;

#[derive(clap::Args)]
pub struct New {
    /// The adapter's name, and that of the new folder
    name: String,
    /// What it is written in
    #[arg(long, default_value = "rust")]
    #[arg(value_parser = PossibleValuesParser::new(["rust", "js", "python"]).try_map(|name| name.parse::<Language>()))]
    lang: Language,
}

impl New {
    pub async fn run(self) -> Result<()> {
        let project = Project::new(&self.name, self.lang)?;
        project.write(self.name.as_ref())?;
        let mut output = Output::new();
        output.line(&format!("Made ./{0}. To build and test it:\n\n  cd {0}", self.name));
        for command in project.build_commands() {
            output.line(&format!("  {command}"));
        }
        output.line(&format!("  tolmach adapter test {}", project.component())).flush().await
    }
}
