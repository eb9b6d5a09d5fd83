//! `tolmach adapter list`

use anyhow::Result;
use serde::Serialize;
use tolmach::{AdapterConfig, Config, Digest, sandbox::Description};
use tolmach_authoring::share::PublicKey;

use super::component::describe_installed;
use crate::{
    output::{Output, terminal},
    setup::ConfigArguments,
};

#[derive(clap::Args)]
pub struct List {
    /// Print a JSON array
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    config: ConfigArguments,
}

#[derive(Serialize)]
struct Listed<'a> {
    name: &'a str,
    kind: Option<String>,
    version: Option<String>,
    source: String,
    sha256: Option<Digest>,
    /// The fingerprint of the pinned key.
    key: Option<String>,
    providers: Vec<&'a str>,
    declined: &'a [String],
    /// Why it can't be loaded.
    problem: Option<String>,
}

impl List {
    pub async fn run(self) -> Result<()> {
        let file = self.config.file()?;
        let wrong = file.config().err().map(|error| error.problems).unwrap_or_default();
        let config = file.draft();
        let mut all = Vec::new();
        for (name, adapter) in &config.adapters {
            // One whose pin or grant could not be read is never run.
            let described = match wrong.iter().find(|problem| problem.is_within(&format!("adapters.{name}"))) {
                Some(problem) => Err(problem.to_string()),
                None => describe_installed(name, adapter, &config).await.map_err(|error| format!("{error:#}")),
            };
            all.push(Listed::new(name, adapter, &config, described));
        }

        let mut output = Output::new();
        if self.json {
            return output.json(&all)?.flush().await;
        }
        if all.is_empty() {
            return output.line("The configuration has no adapters besides the bundled ones.").flush().await;
        }
        let header = ["NAME", "VERSION", "KEY", "PROVIDERS", "SOURCE"].map(String::from);
        output.table(&Vec::from_iter([header].into_iter().chain(all.iter().map(Listed::row)))).flush().await?;
        for (name, problem) in all.iter().filter_map(|listed| Some((listed.name, listed.problem.as_ref()?))) {
            terminal::tell("warning", format_args!("{name}: {problem}"));
        }
        Ok(())
    }
}

impl<'a> Listed<'a> {
    fn new(
        name: &'a str,
        adapter: &'a AdapterConfig,
        config: &'a Config,
        described: Result<Description, String>,
    ) -> Self {
        let providers = config.providers.iter().filter(|(user, provider)| provider.type_or(user) == name);
        let path = || adapter.path.as_ref().map(|path| path.display().to_string());
        let key = adapter.public_key.as_deref().map(str::parse::<PublicKey>).transpose();
        let wrong_key = key.as_ref().err().map(|error| format!("public_key: {error}"));
        Self {
            name,
            kind: described.as_ref().ok().map(|description| description.kind.clone()),
            version: described.as_ref().ok().map(|description| description.version.clone()),
            source: adapter.oci.clone().or_else(path).unwrap_or_default(),
            sha256: adapter.sha256,
            key: key.ok().flatten().map(|key| key.fingerprint()),
            providers: providers.map(|(user, _)| user.as_str()).collect(),
            declined: &adapter.declined,
            problem: described.err().or(wrong_key),
        }
    }

    fn row(&self) -> [String; 5] {
        let cells = [
            self.name,
            self.version.as_deref().unwrap_or_default(),
            self.key.as_deref().unwrap_or_default(),
            &self.providers.join(", "),
            &self.source,
        ];
        cells.map(|cell| if cell.is_empty() { "-" } else { cell }.into())
    }
}
