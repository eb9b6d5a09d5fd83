//! `tolmach keys`

use anyhow::{Result, anyhow};
use clap::builder::NonEmptyStringValueParser;
use serde_json::json;
use tolmach::server::ClientKey;

use crate::output::{Output, terminal};

/// Lets people and scanners of secrets tell whose key it is.
const PREFIX: &str = "sk-tolmach-";

#[derive(clap::Subcommand)]
pub enum KeysCommand {
    /// Print a new key, and the entry for `server.keys` that admits it
    New {
        /// What the log and `tolmach usage` call its holder
        #[arg(value_parser = NonEmptyStringValueParser::new())]
        name: String,
        /// Print one object, with `name`, `key` and `sha256`
        #[arg(long)]
        json: bool,
    },
}

impl KeysCommand {
    pub async fn run(self) -> Result<()> {
        let Self::New { name, json } = self;
        let mut random = [0; 24];
        getrandom::fill(&mut random).map_err(|error| anyhow!("the system gave no random bytes: {error}"))?;
        let key = PREFIX.to_owned() + &hex::encode(random);
        let mut entry = json!(ClientKey::new(name, &key));
        if json {
            entry["key"] = key.into();
            return Output::new().json(&entry)?.flush().await;
        }
        Output::new().line(&key).flush().await?;
        terminal::aside(&format!(
            "\nThe key is shown only this once. Add this to the configuration, and reload the server:\n\n\
             server:\n  keys:\n    - name: {}\n      sha256: {}\n",
            entry["name"], entry["sha256"]
        ));
        Ok(())
    }
}
