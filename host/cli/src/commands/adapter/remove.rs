//! `tolmach adapter remove`

use anyhow::Result;
use tolmach_authoring::share::Removal;

use super::{
    config_text::{ConfigText, confirm},
    validate,
};
use crate::{
    output::{Output, terminal},
    setup::ConfigArguments,
};

#[derive(clap::Args)]
pub struct Remove {
    /// Its name in the configuration
    name: String,
    /// Remove it without a question
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    config: ConfigArguments,
}

impl Remove {
    pub async fn run(self) -> Result<()> {
        let old = ConfigText::open(&self.config)?;
        let removal = Removal::plan(&old.text, &self.name)?;
        let mut output = Output::new();
        output.line(&format!("Changes to {}:", old.path.display()));
        for change in &removal.changes {
            output.line(&change.to_string());
        }
        output.flush().await?;

        let new = old.parse(&removal.text)?;
        let draft = new.draft();
        if !draft.providers.values().any(|provider| provider.routing.enabled) {
            terminal::tell("warning", "no provider will be left, and `tolmach serve` needs one");
        }
        validate::change(&old.file, &new, draft).await?;
        if !self.yes {
            confirm("Remove this?").await?;
        }
        old.save(&removal.text).await?;

        // The file may be the only copy, or another configuration's too.
        let path = old.file.draft().adapters.get(&self.name).and_then(|adapter| adapter.path.clone());
        let kept = path.filter(|path| path.exists()).map(|path| format!(" Its component stays at {}", path.display()));
        output.line(&format!("Removed `{}`.{}", self.name, kept.unwrap_or_default())).flush().await
    }
}
