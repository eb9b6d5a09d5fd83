//! `tolmach adapter inspect`

use std::path::Path;

use anyhow::Result;
use serde_json::json;
use tolmach::bundled::ADAPTERS;
use tolmach_share::Fetched;

use super::component::Component;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Inspect {
    /// A file, an HTTPS URL, a reference in an OCI registry, or the name of a bundled adapter
    source: String,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub async fn run(self) -> Result<()> {
        let bundled = ADAPTERS.iter().find(|adapter| adapter.name == self.source && !Path::new(adapter.name).is_file());
        let component = match bundled {
            Some(bundled) => Component::load(Fetched { component: bundled.component.into(), reference: None }).await?,
            None => Component::fetch(&self.source.parse()?, None).await?,
        };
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
}
