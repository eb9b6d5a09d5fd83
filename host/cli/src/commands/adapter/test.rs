//! `tolmach adapter test`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use tolmach::{Network, NetworkOptions, Secret, sandbox::Adapter};
use tolmach_authoring::kit::{self, Case, Depth};

use crate::{
    failure::Reported,
    input,
    output::{Output, file::Destination, progress::Progress},
    setup,
};

#[derive(clap::Args)]
pub struct Test {
    /// The component
    file: PathBuf,
    /// A folder of cases, or one file
    #[arg(long, value_name = "PATH", default_value = "cases")]
    cases: PathBuf,
    /// Cut and split every body at every byte
    #[arg(long)]
    exhaustive: bool,
    /// First complete this case, which has only a request, by calling the real vendor
    #[arg(long, value_name = "CASE")]
    record: Option<PathBuf>,
    /// The variable that holds the key for --record
    #[arg(long, value_name = "NAME", requires = "record")]
    key_variable: Option<String>,
}

impl Test {
    pub async fn run(self) -> Result<()> {
        ensure!(
            self.cases.exists(),
            "there is no {}; run this in the adapter's project, or add --cases PATH",
            self.cases.display()
        );
        let mut cases = Case::read(&self.cases)?;
        ensure!(!cases.is_empty() || self.record.is_some(), "{} has no cases", self.cases.display());
        let adapter = setup::builder()?.load_adapter(input::bytes(&self.file)?).await;
        let adapter = adapter.with_context(|| format!("{} can't be loaded", self.file.display()))?;
        let progress = Progress::start("testing");
        if let Some(path) = &self.record {
            self.record(&adapter, path).await?;
            cases = Case::read(&self.cases)?;
        }
        let depth = if self.exhaustive { Depth::Exhaustive } else { Depth::Usual };
        let report = kit::check(&adapter, &cases, depth).await;
        drop(progress);
        Output::new().line(&report.to_string()).flush().await?;
        if report.passed() { Ok(()) } else { Err(anyhow!("the adapter does not conform").context(Reported)) }
    }

    async fn record(&self, adapter: &Adapter, path: &Path) -> Result<()> {
        // The name is not repeated, in case it is the key itself.
        let key = |name| anyhow::Ok(Secret::new(&std::env::var(name).ok().context("the key's variable is not set")?)?);
        let key = self.key_variable.as_ref().map(key).transpose()?;
        let file = Destination::create(path)?;
        let case = kit::record(adapter, path, key, &Network::new(NetworkOptions::default())?).await?;
        file.save(case.as_bytes()).await
    }
}
