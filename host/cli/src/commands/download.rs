//! `tolmach download`

use anyhow::{Result, ensure};

use crate::{
    local,
    output::Output,
    setup::{self, ConfigArguments},
};

#[derive(clap::Args)]
pub struct Download {
    /// ROUTE, PROVIDER or PROVIDER/MODEL, such as `local` [default: every local model in the configuration]
    #[arg(value_name = "MODEL")]
    names: Vec<String>,
    // The same, spelled as the other commands take it.
    #[arg(short, long, hide = true)]
    model: Vec<String>,
    #[command(flatten)]
    config: ConfigArguments,
}

impl Download {
    pub async fn run(self) -> Result<()> {
        let names = [self.names, self.model].concat();
        let config = names.iter().fold(self.config.file()?.draft(), |config, name| config.implying(name));
        let host = setup::builder()?.lazy().build(config).await?;
        let mut models = Vec::from_iter(host.local_models().iter().filter(|_| names.is_empty()));
        for name in &names {
            let reached = Vec::from_iter(host.local_targets(Some(name)).into_iter().flatten());
            ensure!(!reached.is_empty(), "`{name}` leads to no local model; name one as `local/OWNER/NAME`");
            models.extend(reached);
        }
        ensure!(!models.is_empty(), "the configuration has no local model; for the usual one, add `local`");
        let mut output = Output::new();
        for model in models {
            output.line(&local::get(model).await?.display().to_string()).flush().await?;
        }
        Ok(())
    }
}
