//! `tolmach adapter add`

mod signer;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};
use tolmach::{
    AdapterConfig, Config, Digest,
    sandbox::{DeclaredOption, Description},
    uploads::{Unusual, option_value},
};
use tolmach_authoring::share::{Installation, Plan, PublicKey};

use self::signer::SignerArguments;
use super::{
    component::{self, Component},
    config_text::{ConfigText, confirm},
    validate,
};
use crate::{
    output::{Output, terminal},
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
    #[command(flatten)]
    signer: SignerArguments,
    /// Where its provider is [default: where the adapter asks]
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// The variable that holds its provider's key [default: no key]
    #[arg(long, value_name = "NAME")]
    key_variable: Option<String>,
    /// One of the adapter's options, for its provider
    #[arg(long = "option", value_name = "NAME=VALUE", value_parser = option)]
    options: Vec<(String, String)>,
    /// A file that it may read, under a name that it asks for
    #[arg(long = "file", value_name = "NAME=PATH", value_parser = granted_file)]
    files: Vec<(String, String)>,
    /// Withhold something unusual that it asks for, now and at upgrades
    #[arg(long = "decline", value_name = "WHAT")]
    declined: Vec<String>,
    /// Withhold everything unusual that it asks for
    #[arg(long)]
    decline_unusual: bool,
    /// Grant the rest of what it asks for without a question
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    config: ConfigArguments,
}

/// A component that has passed its pins, and what it says of itself.
struct Candidate {
    component: Component,
    signer: Option<PublicKey>,
    description: Description,
}

impl Add {
    pub async fn run(mut self) -> Result<()> {
        let old = ConfigText::open(&self.config)?;
        let config = old.file.draft();
        self.recall(&config);
        let mut candidate = self.fetch(&old, &config).await?;
        let mut options = Map::new();
        for (name, text) in &self.options {
            options.insert(name.clone(), option_value(&candidate.description, name, text)?);
        }

        let mut plan = self.plan(&old, &mut candidate, &options).await?;
        if !plan.missing_options.is_empty() {
            options.extend(self.ask_for_options(&candidate.description, &plan.missing_options).await?);
            plan = self.plan(&old, &mut candidate, &options).await?;
        }
        let mut output = Output::new();
        candidate.show(&mut output).flush().await?;
        let declined = self.ask_about_unusual(&plan.unusual).await;
        if !declined.is_empty() {
            self.declined.extend(declined);
            plan = self.plan(&old, &mut candidate, &options).await?;
        }
        show(&plan, &old.path, &mut output);
        let is_rollback = candidate.compare(&plan.name, &config, &mut output).await;
        output.flush().await?;

        if !plan.changes.is_empty() {
            let new = old.parse(&plan.text)?;
            let draft = validate::adapter(&new, &plan.name, &plan.providers, &candidate.component).await?;
            validate::change(&old.file, &new, draft).await?;
        }
        if (plan.needs_consent || is_rollback) && !self.yes {
            confirm("Grant this?").await?;
        }
        old.save_with(&plan.text, &candidate.component.fetched.component).await?;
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

    /// The signature is checked before anything parses the component, unless only its kind leads to the pinned key.
    async fn fetch(&self, old: &ConfigText, config: &Config) -> Result<Candidate> {
        let source = self.source.parse()?;
        let roots = component::roots(config)?;
        let fetched = component::download(&source, self.sha256, config).await?;
        let verify = async |name: Option<&str>| {
            let pinned = Installation::pinned_key(&old.text, name, fetched.reference.as_deref())?;
            self.signer.verify(&fetched, pinned, &roots).await.with_context(|| format!("{source} is refused"))
        };
        let mut signer = verify(self.name.as_deref()).await?;
        let component = Component::load(fetched.clone()).await.with_context(|| format!("{source} can't be loaded"))?;
        let description = component.describe(None).await?;
        if signer.is_none() && self.name.is_none() {
            signer = verify(Some(&description.kind)).await?;
        }
        Ok(Candidate { component, signer, description })
    }

    /// What an adapter asks for may depend on its settings, so it describes itself again with those that it will have.
    async fn plan(&self, old: &ConfigText, candidate: &mut Candidate, options: &Map<String, Value>) -> Result<Plan> {
        let config = old.file.draft();
        let name = self.name.clone().unwrap_or_else(|| candidate.description.kind.clone());
        let users = config.providers.iter().filter(|(user, provider)| provider.type_or(user) == name);
        let provider = users.min_by_key(|(user, _)| **user != name).map(|(_, provider)| provider.clone());
        let mut provider = provider.unwrap_or_default();
        provider.options.extend(options.clone());
        if let Some(url) = &self.base_url {
            provider.base_url = Some(url.parse().context("--base-url")?);
        }
        let description = candidate.component.describe(Some(provider)).await?;
        // The kind has decided which key must have signed it.
        ensure!(description.kind == candidate.description.kind, "the adapter's kind changes with its settings");
        candidate.description = description;

        let installation = Installation {
            description: &candidate.description,
            digest: candidate.component.adapter.digest(),
            reference: candidate.component.fetched.reference.as_deref(),
            signer: candidate.signer.as_ref(),
            replaces_signer: self.signer.new_key.is_some(),
            name: self.name.as_deref(),
            base_url: self.base_url.as_deref(),
            key_variable: self.key_variable.as_deref(),
            files: &self.files,
            options,
            declined: &self.declined,
            taken: &setup::builder()?.lazy().build(Config::default()).await?.kinds(),
            implied: &Vec::from_iter(config.providers.keys().filter(|_| !old.exists()).cloned()),
        };
        Ok(installation.plan(&old.text)?)
    }

    fn may_ask(&self) -> bool {
        !self.yes && terminal::can_ask()
    }

    async fn ask_for_options(
        &self,
        description: &Description,
        missing: &[DeclaredOption],
    ) -> Result<Map<String, Value>> {
        if !self.may_ask() {
            let flags = Vec::from_iter(missing.iter().map(|option| format!("--option {}=VALUE", option.name)));
            bail!("nothing was changed, since the adapter needs options; add {}", flags.join(" "));
        }
        terminal::aside("The adapter needs these options. It can read them, so give no key here.\n");
        let mut answers = Map::new();
        for DeclaredOption { name, kind, title, .. } in missing {
            let title = title.as_ref().map(|title| format!(", {title:?}")).unwrap_or_default();
            while !answers.contains_key(name) {
                let line = terminal::read_line(&format!("  {name} ({kind}{title}): ")).await;
                let line = line.filter(|line| !line.is_empty());
                match option_value(description, name, &line.context("nothing was changed")?) {
                    Ok(value) => answers.extend([(name.clone(), value)]),
                    Err(error) => terminal::tell("error", error),
                }
            }
        }
        Ok(answers)
    }

    /// The names of those that the operator declines.
    async fn ask_about_unusual(&self, all: &[Unusual]) -> Vec<String> {
        let mut declined = Vec::new();
        for Unusual { name, meaning } in all {
            let question = format!("\nUnusual: {name}: {meaning}.\nAllow that?");
            if self.decline_unusual || self.may_ask() && !terminal::ask(&question).await {
                declined.push(name.clone());
            }
        }
        declined
    }
}

impl Candidate {
    fn show<'a>(&self, output: &'a mut Output) -> &'a mut Output {
        self.component.show(&self.description, output);
        match &self.signer {
            Some(key) => output.line(&format!("\nIt is signed by the key {}.", key.fingerprint())),
            None => output.line("\nNo signature was checked, since no --key is given or pinned."),
        }
    }

    /// Shows the version that it replaces, and tells whether it is an older one, whose signature still holds.
    async fn compare(&self, name: &str, config: &Config, output: &mut Output) -> bool {
        let Some(adapter) = config.adapters.get(name) else { return false };
        let Ok(installed) = component::describe_installed(name, adapter, config).await else { return false };
        let old = &installed.version;
        let new = &self.description.version;
        let is_older = numbers(new) < numbers(old);
        if new != old {
            let remark = if is_older { ", which is older" } else { "" };
            output.line(&format!("It replaces version {old} with {new}{remark}."));
        }
        is_older && self.signer.is_some()
    }
}

/// The numbers with which a version starts.
fn numbers(version: &str) -> Vec<u64> {
    let release = version.trim_start_matches('v').split(['-', '+']).next().unwrap_or_default();
    release.split('.').map_while(|number| number.parse().ok()).collect()
}

fn option(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).context("expected NAME=VALUE")?;
    Ok((name.into(), value.into()))
}

/// The path is made absolute, since the configuration would take it as relative to itself.
fn granted_file(text: &str) -> Result<(String, String)> {
    let (name, path) = text.split_once('=').context("expected NAME=PATH")?;
    let path = std::path::absolute(path)?;
    ensure!(path.is_file(), "{} is not a file", path.display());
    Ok((name.into(), path.to_str().context("the path is not UTF-8")?.into()))
}

fn show<'a>(plan: &Plan, path: &Path, output: &'a mut Output) -> &'a mut Output {
    if !plan.withheld.is_empty() {
        output.line(&format!("\nDeclined, and so not granted: {}", plan.withheld.join(", ")));
    }
    if plan.changes.is_empty() {
        return output.line(&format!("\n{} has it already.", path.display()));
    }
    let what = if plan.is_upgrade { "an upgrade of" } else { "the new adapter" };
    output.line(&format!("\nChanges to {} for {what} `{}`:", path.display(), plan.name));
    for change in &plan.changes {
        output.line(&change.to_string());
    }
    if !plan.unusual.is_empty() {
        output.line("\nThese are unusual, and --decline withholds one:");
    }
    for Unusual { name, meaning } in &plan.unusual {
        output.line(&format!("! {name}: {meaning}"));
    }
    if !plan.providers.is_empty() {
        let providers = plan.providers.join(", ");
        output.line(&format!("\nIt will see the prompts of these providers, and spend on their keys: {providers}"));
    }
    output
}
