//! `tolmach adapter push`

use std::path::PathBuf;

use anyhow::{Context, Result};
use tolmach_authoring::share::{AdapterSource, OciRegistry};

use super::component::{Component, roots};
use crate::{
    output::{Output, progress::Progress},
    setup::ConfigArguments,
};

#[derive(clap::Args)]
pub struct Push {
    /// The component
    file: PathBuf,
    /// Where to put it, such as registry.example/team/acme:1.0
    reference: OciRegistry,
    #[command(flatten)]
    config: ConfigArguments,
}

impl Push {
    pub async fn run(self) -> Result<()> {
        let config = self.config.draft_so_far()?;
        let component = Component::fetch(&AdapterSource::File(self.file), None, &config).await?;
        let description = component.describe(None).await?;
        let progress = Progress::start("pushing");
        let pushed = self.reference.push(component.fetched.component, &description, &roots(&config)?).await;
        drop(progress);
        Output::new().line(&pushed.with_context(|| format!("can't push to {}", self.reference))?).flush().await
    }
}
