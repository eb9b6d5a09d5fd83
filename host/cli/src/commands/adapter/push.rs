//! `tolmach adapter push`

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use tolmach_authoring::share::{AdapterSource, KeyError, OciRegistry, SigningKey};

use super::component::{Component, roots};
use crate::{
    input,
    output::{Output, progress::Progress, terminal},
    setup::ConfigArguments,
};

#[derive(clap::Args)]
pub struct Push {
    /// The component
    file: PathBuf,
    /// Where to put it, such as registry.example/team/acme:1.0
    reference: OciRegistry,
    /// Sign it with this private key of cosign's. Its password is $COSIGN_PASSWORD, or is asked for
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    #[command(flatten)]
    config: ConfigArguments,
}

impl Push {
    pub async fn run(self) -> Result<()> {
        let config = self.config.draft_so_far()?;
        let key = self.key.as_deref().map(signing_key).transpose()?;
        let component = Component::fetch(&AdapterSource::File(self.file), None, &config).await?;
        let description = component.describe(None).await?;
        let progress = Progress::start("pushing");
        let pushed =
            self.reference.push(component.fetched.component, &description, key.as_ref(), &roots(&config)?).await;
        drop(progress);
        Output::new().line(&pushed.with_context(|| format!("can't push to {}", self.reference))?).flush().await
    }
}

fn signing_key(path: &Path) -> Result<SigningKey> {
    let text = input::text(path)?;
    let unusable = || format!("can't sign with {}", path.display());
    let password = env::var("COSIGN_PASSWORD").ok();
    match SigningKey::from_pem(&text, password.as_deref().unwrap_or_default()) {
        Err(KeyError::WrongPassword) if password.is_none() => {
            ensure!(terminal::can_ask(), "{}: it has a password; set COSIGN_PASSWORD", unusable());
            terminal::aside(&format!("Password of {}: ", path.display()));
            SigningKey::from_pem(&text, &console::Term::stderr().read_secure_line()?)
        }
        opened => opened,
    }
    .with_context(unusable)
}
