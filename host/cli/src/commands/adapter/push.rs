//! `tolmach adapter push`

use std::path::PathBuf;

use anyhow::{Context, Result};
use tolmach_share::{Registry, Source};

use super::component::Component;
use crate::output::{Output, progress::Progress};

#[derive(clap::Args)]
pub struct Push {
    /// The component
    file: PathBuf,
    /// Where to put it, such as registry.example/team/acme:1.0
    reference: Registry,
}

impl Push {
    pub async fn run(self) -> Result<()> {
        let component = Component::fetch(&Source::File(self.file), None).await?;
        let description = component.describe(None).await?;
        let progress = Progress::start("pushing");
        let pushed = self.reference.push(component.fetched.component, &description).await;
        drop(progress);
        Output::new().line(&pushed.with_context(|| format!("can't push to {}", self.reference))?).flush().await
    }
}
