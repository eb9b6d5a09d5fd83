//! Getting a component and asking it what it is, with no network granted.

use anyhow::{Context, Result, ensure};
use tolmach::{
    AdapterConfig, Config, Digest, ProviderConfig,
    sandbox::{Adapter, DeclaredOption, Description, ProviderSettings},
    uploads::Ask,
};
use tolmach_authoring::share::{AdapterSource, Fetched};

use crate::{
    output::{Output, progress::Progress},
    setup,
};

pub struct Component {
    pub fetched: Fetched,
    pub adapter: Adapter,
}

/// The certificates of the configuration's `ca_file`.
pub fn roots(config: &Config) -> Result<Vec<u8>> {
    let network = setup::builder()?.network_for(config).map_err(tolmach::ConfigError::from)?;
    Ok(network.extra_roots.unwrap_or_default())
}

/// A component's bytes. Those that differ from the pin are refused before anything parses them.
pub async fn download(source: &AdapterSource, pin: Option<Digest>, config: &Config) -> Result<Fetched> {
    let progress = Progress::start("fetching");
    let fetched = source.fetch(&roots(config)?, |done, whole| progress.show_bytes(done, whole)).await;
    let fetched = fetched.with_context(|| format!("can't get {source}"))?;
    let digest = Digest::of(&fetched.component);
    ensure!(pin.is_none_or(|pin| pin == digest), "the SHA-256 of {source} is {digest}, which is not the one given");
    Ok(fetched)
}

/// What an adapter of the configuration says of itself.
pub async fn describe_installed(name: &str, adapter: &AdapterConfig, config: &Config) -> Result<Description> {
    let path = adapter.path.clone().filter(|path| adapter.oci.is_none() || path.exists());
    let path = path.with_context(|| match adapter.oci {
        Some(_) => format!("it has not been fetched; run `tolmach adapter add {name}`"),
        None => "`path` is missing".into(),
    })?;
    Component::fetch(&AdapterSource::File(path), adapter.sha256, config).await?.describe(None).await
}

impl Component {
    pub async fn fetch(source: &AdapterSource, pin: Option<Digest>, config: &Config) -> Result<Self> {
        let fetched = download(source, pin, config).await?;
        Self::load(fetched).await.with_context(|| format!("{source} can't be loaded"))
    }

    pub async fn load(fetched: Fetched) -> Result<Self> {
        Ok(Self { adapter: setup::builder()?.load_adapter(fetched.component.clone()).await?, fetched })
    }

    /// Of a provider, it gets only the base URL and the options.
    pub async fn describe(&self, provider: Option<ProviderConfig>) -> Result<Description> {
        let mut settings = ProviderSettings::default();
        if let Some(provider) = provider {
            settings.grant.base_url = provider.base_url;
            settings.options = Some(serde_json::Value::Object(provider.options).into());
        }
        Ok(self.adapter.examine(&settings).await.context("the adapter can't describe itself")?.0)
    }

    pub fn show(&self, description: &Description, output: &mut Output) {
        let Description { kind, version, jobs, capabilities, asks, default_models, .. } = description;
        let mut rows = vec![
            ("kind", kind.clone()),
            ("version", version.clone()),
            ("contract", self.fetched.contract_version().unwrap_or_default().into()),
            ("size", format!("{} bytes", self.fetched.component.len())),
            ("sha256", self.adapter.digest().to_string()),
            ("jobs", jobs.iter().map(|job| job.as_str()).collect::<Vec<_>>().join(", ")),
            ("capabilities", capabilities.join(", ")),
        ];
        rows.extend(Ask::all(asks).iter().map(|ask| ("asks to", ask.summary())));
        rows.extend(default_models.iter().map(|(job, model)| ("default model", format!("{model}  ({job})"))));
        rows.extend(description.options().into_iter().map(|option| ("option", option_line(option))));
        rows.retain(|(_, value)| !value.is_empty());
        output.table(&Vec::from_iter(rows.into_iter().map(|(label, value)| [label.into(), value])));
    }
}

fn option_line(DeclaredOption { name, kind, required, default, title }: DeclaredOption) -> String {
    let default = default.map(|default| format!(", default {default}")).unwrap_or_default();
    let need = if required { ", required" } else { &default };
    format!("{name}  ({kind}{need})  {}", title.unwrap_or_default())
}
