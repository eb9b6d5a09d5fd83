//! The crate as an embedder uses it.

mod catalog;
mod embedder;
mod files;
mod forms;
mod hosts;
mod implied;
mod json;
mod lasting_models;
mod problems;
mod tokens;
mod variables;

use tolmach::{Config, ConfigError, ConfigFile, Environment};

fn read(text: &str, variables: &[(&str, &str)]) -> Result<Config, ConfigError> {
    ConfigFile::parse(text)?.environment(Environment::from_iter(variables.iter().copied())).config()
}

fn key_of<'a>(config: &'a Config, provider: &str) -> Option<&'a str> {
    config.providers[provider].api_key.as_ref().map(|key| key.expose())
}
