//! From `--config` to a host.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use tokio::time::Instant;
use tolmach::{CallOptions, CompileHelper, Config, ConfigFile, Error, ErrorCode, Host, HostBuilder};

use crate::{
    output::{progress::CompileProgress, terminal},
    session::seconds,
};

/// The hidden command with which this program compiles a component for its parent.
pub const COMPILE_COMMAND: &str = "compile-adapter";

#[derive(clap::Args)]
pub struct ConfigArguments {
    /// The configuration [default: $TOLMACH_CONFIG, else tolmach/tolmach.yaml in your configuration folder]
    #[arg(short, long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

impl ConfigArguments {
    pub fn file(&self) -> Result<ConfigFile> {
        let file = ConfigFile::find(self.config.as_deref())?;
        let nearby =
            || ["tolmach.yaml", "tolmach.yml", "tolmach.json"].into_iter().find(|name| Path::new(name).is_file());
        if file.path().is_none()
            && let Some(name) = nearby()
        {
            terminal::tell("note", format_args!("./{name} is not read unasked; if you trust it, add --config {name}"));
        }
        Ok(file)
    }

    /// Where the configuration is, if there is one.
    pub fn path(&self) -> Result<Option<PathBuf>> {
        let named = ConfigFile::named_path(self.config.as_deref());
        let path = named.or_else(|| ConfigFile::usual_path().filter(|path| path.exists()));
        Ok(path.map(std::path::absolute).transpose()?)
    }

    /// For the commands that come before `adapter add`, which is what makes a file that is named but not there.
    pub fn draft_so_far(&self) -> Result<Config> {
        let is_to_come = ConfigFile::named_path(self.config.as_deref()).is_some_and(|path| !path.exists());
        Ok(if is_to_come { ConfigFile::absent() } else { self.file()? }.draft())
    }

    /// A host that knows these names of models, and loads an adapter only when a call reaches it.
    pub async fn lazy_host(&self, models: &[String]) -> Result<Host> {
        let config = models.iter().fold(self.file()?.draft(), |config, model| config.implying(model));
        let has_providers = config.providers.values().any(|provider| provider.routing.enabled);
        let host = builder()?.lazy().build(config).await?;
        if !has_providers {
            let message = match models.first() {
                Some(model) => format!("no provider serves `{model}`: {}", how_to_add_a_provider()),
                None => format!("there are no providers: {}", how_to_add_a_provider()),
            };
            return Err(Error::new(ErrorCode::ProviderNotFound, message).into());
        }
        Ok(host)
    }
}

/// A host as this program wants it: components compile in a child process, where their cost can be capped.
pub fn builder() -> Result<HostBuilder> {
    let helper = match crate::COMPILE_HELPER.get() {
        Some(helper) => helper.clone(),
        None => CompileHelper::new(std::env::current_exe()?, [COMPILE_COMMAND]),
    };
    Ok(Host::builder().sandbox(|options| {
        options.compile_helper = Some(helper);
        options.compile_observer = Some(Arc::new(CompileProgress));
        options.log_output = crate::is_verbose();
    }))
}

/// Where the program keeps what it remembers between runs.
pub fn state_folder() -> Result<PathBuf> {
    let places = etcetera::choose_base_strategy().context("there is no home folder")?;
    Ok(places.state_dir().unwrap_or_else(|| places.data_dir()).join("tolmach"))
}

pub fn how_to_add_a_provider() -> String {
    let file = ConfigFile::usual_path().map_or("a configuration file".into(), |path| path.display().to_string());
    format!("set a vendor's key such as OPENAI_API_KEY, name a type such as `-m ollama` or `-m local`, or write {file}")
}

/// The arguments of commands that ask each provider the same.
#[derive(clap::Args)]
pub struct ProviderArguments {
    /// The providers to ask [default: every enabled one]
    #[arg(value_name = "PROVIDER")]
    names: Vec<String>,
    // The same, spelled as the other commands take it.
    #[arg(short, long, hide = true)]
    model: Vec<String>,
    #[command(flatten)]
    config: ConfigArguments,
    /// Give up on a provider after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "30")]
    timeout: Duration,
}

impl ProviderArguments {
    /// The host, and the names of the providers to ask.
    pub async fn open(&self) -> Result<(Host, Vec<String>)> {
        let names = [self.names.as_slice(), &self.model].concat();
        let host = self.config.lazy_host(&names).await?;
        let names = if names.is_empty() { host.provider_names().map(String::from).collect() } else { names };
        Ok((host, names))
    }

    pub fn options(&self) -> CallOptions {
        CallOptions { deadline: Some(Instant::now() + self.timeout), ..CallOptions::default() }
    }
}
