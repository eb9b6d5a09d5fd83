//! `tolmach adapter add`

use std::{
    fs,
    io::{self, ErrorKind},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use tolmach::{AdapterConfig, Config, ConfigFile, Digest};
use tolmach_authoring::share::{Installation, Plan};

use super::component::Component;
use crate::{
    output::{Output, file::Destination, terminal},
    setup::{self, ConfigArguments},
};

#[derive(clap::Args)]
pub struct Add {
    /// A file, an HTTPS URL, a reference in an OCI registry, or the name of a configured adapter to fetch again
    source: String,
    /// Its name in the configuration [default: its kind]
    #[arg(long)]
    name: Option<String>,
    /// Refuse it unless it has this digest
    #[arg(long, value_name = "DIGEST")]
    sha256: Option<Digest>,
    /// Where its provider is [default: where the adapter asks]
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// The variable that holds its provider's key [default: no key]
    #[arg(long, value_name = "NAME")]
    key_variable: Option<String>,
    /// A file that it may read, under a name that it asks for
    #[arg(long = "file", value_name = "NAME=PATH", value_parser = granted_file)]
    files: Vec<(String, String)>,
    /// Grant what it asks for without a question
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    config: ConfigArguments,
}

impl Add {
    pub async fn run(mut self) -> Result<()> {
        let path = ConfigFile::named_path(self.config.config.as_deref()).or_else(ConfigFile::usual_path);
        let path = path.context("there is no configuration folder; add --config FILE")?;
        let text = read(&path)?;
        let config = if text.is_some() { ConfigFile::read(&path)? } else { ConfigFile::absent() }.draft();
        self.recall(&config);

        let base_url = self.base_url.as_deref().map(str::parse).transpose().context("--base-url")?;
        let component = Component::fetch(&self.source.parse()?, self.sha256, &config).await?;
        let description = component.describe(base_url).await?;
        let digest = component.adapter.digest();
        let installation = Installation {
            description: &description,
            digest,
            reference: component.fetched.reference.as_deref(),
            name: self.name.as_deref(),
            base_url: self.base_url.as_deref(),
            key_variable: self.key_variable.as_deref(),
            files: &self.files,
            taken: &setup::builder()?.lazy().build(Config::default()).await?.kinds(),
            implied: &Vec::from_iter(config.providers.keys().filter(|_| text.is_none()).cloned()),
        };
        let plan = installation.plan(text.as_deref().unwrap_or_default())?;

        let mut output = Output::new();
        component.show(&description, &mut output);
        show(&plan, &path, &mut output).flush().await?;
        if plan.needs_consent && !self.yes {
            ensure!(
                terminal::can_ask(),
                "nothing was changed, since there is no terminal to ask on; add --yes to agree"
            );
            ensure!(terminal::ask("Grant this?").await, "nothing was changed");
        }

        // Each file appears whole, and the component first, so an interruption leaves a configuration that works.
        let stored = path.with_file_name(AdapterConfig::stored_path(digest));
        let made = stored.parent().map_or(Ok(()), fs::create_dir_all);
        made.with_context(|| format!("can't write {}", stored.display()))?;
        Destination::create(&stored)?.save(&component.fetched.component).await?;
        if !plan.changes.is_empty() {
            ensure!(read(&path)? == text, "{} has changed meanwhile; try again", path.display());
            let file = if text.is_some() { Destination::create(&path)? } else { Destination::create_private(&path)? };
            file.save(plan.text.as_bytes()).await?;
        }
        let usage = plan.providers.first().map(|provider| format!(" Use it with `-m {provider}/MODEL`."));
        output.line(&format!("Installed `{}`.{}", plan.name, usage.unwrap_or_default())).flush().await
    }

    /// The name of a configured adapter stands for its reference and its pin.
    fn recall(&mut self, config: &Config) {
        if let Some(AdapterConfig { oci: Some(reference), sha256, .. }) = config.adapters.get(&self.source) {
            self.sha256 = self.sha256.or(*sha256);
            self.name.get_or_insert(self.source.clone());
            self.source = format!("oci://{}", reference.trim_start_matches("oci://"));
        }
    }
}

/// The path is made absolute, since the configuration would take it as relative to itself.
fn granted_file(text: &str) -> Result<(String, String)> {
    let (name, path) = text.split_once('=').context("expected NAME=PATH")?;
    let path = std::path::absolute(path)?;
    ensure!(path.is_file(), "{} is not a file", path.display());
    Ok((name.into(), path.to_str().context("the path is not UTF-8")?.into()))
}

fn show<'a>(plan: &Plan, path: &Path, output: &'a mut Output) -> &'a mut Output {
    if plan.changes.is_empty() {
        return output.line(&format!("\n{} has it already.", path.display()));
    }
    let what = if plan.is_upgrade { "an upgrade of" } else { "the new adapter" };
    output.line(&format!("\nChanges to {} for {what} `{}`:", path.display(), plan.name));
    for change in &plan.changes {
        output.line(&change.to_string());
    }
    if !plan.providers.is_empty() {
        let providers = plan.providers.join(", ");
        output.line(&format!("\nIt will see the prompts of these providers, and spend on their keys: {providers}"));
    }
    output
}

fn read(path: &Path) -> Result<Option<String>> {
    let absent = |error: io::Error| if error.kind() == ErrorKind::NotFound { Ok(None) } else { Err(error) };
    fs::read_to_string(path).map(Some).or_else(absent).with_context(|| format!("can't read {}", path.display()))
}
