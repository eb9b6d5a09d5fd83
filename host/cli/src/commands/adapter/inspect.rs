//! `tolmach adapter inspect`

use std::path::Path;

use anyhow::Result;
use serde_json::json;
use tolmach::{AdapterConfig, bundled::ADAPTERS};
use tolmach_authoring::share::{AdapterSource, Fetched};

use super::component::Component;
use crate::{output::Output, setup::ConfigArguments};

#[derive(clap::Args)]
pub struct Inspect {
    /// A file, an HTTPS URL, a reference in an OCI registry, or the name of a configured or bundled adapter
    source: String,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    config: ConfigArguments,
}

impl Inspect {
    pub async fn run(self) -> Result<()> {
        let component = self.find().await?;
        let description = component.describe(None).await?;
        let mut output = Output::new();
        if self.json {
            let mut all = json!(description);
            all["contract"] = component.fetched.contract_version().into();
            all["size"] = component.fetched.component.len().into();
            all["sha256"] = json!(component.adapter.digest());
            output.json(&all)?;
        } else {
            component.show(&description, &mut output);
        }
        output.flush().await
    }

    async fn find(&self) -> Result<Component> {
        let config = self.config.draft_so_far()?;
        if !self.source.contains(['/', '.']) && !Path::new(&self.source).is_file() {
            if let Some(AdapterConfig { path: Some(path), sha256, .. }) = config.adapters.get(&self.source) {
                return Component::fetch(&AdapterSource::File(path.clone()), *sha256, &config).await;
            }
            if let Some(bundled) = ADAPTERS.iter().find(|adapter| adapter.name == self.source) {
                return Component::load(Fetched { component: bundled.component.into(), reference: None }).await;
            }
        }
        Component::fetch(&self.source.parse()?, None, &config).await
    }
}
