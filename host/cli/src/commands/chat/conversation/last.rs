//! The last conversation, which `chat --continue` goes on with.

use std::{fs, io::ErrorKind, path::PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use tolmach::{History, Message};

use crate::{
    output::{file::Destination, terminal},
    session::{CallArguments, Session},
    setup,
};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Last {
    version: u32,
    /// As the user named it.
    pub model: Option<String>,
    /// The configuration in which that name had its meaning.
    config: Option<PathBuf>,
    pub history: History,
}

pub fn read(arguments: &CallArguments) -> Result<Last> {
    let path = path()?;
    let json = match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!("there is no conversation to continue"),
        read => read.with_context(|| format!("can't read {}", path.display()))?,
    };
    let last = parse(&json).with_context(|| format!("can't continue {}", path.display()))?;
    // Other providers must not get the conversation by an oversight.
    let is_chosen = arguments.model.is_some() || arguments.config.config.is_some();
    if let Some(earlier) = last.config.as_ref().filter(|_| !is_chosen)
        && last.config != arguments.config.path()?
    {
        bail!("the conversation was held with {}; name that with --config, or a model with -m", earlier.display());
    }
    Ok(last)
}

/// An answer has been given by now, so a failure is only a warning.
pub async fn keep(session: &Session<'_>, messages: &[Message]) {
    if let Err(error) = write(session, messages).await {
        terminal::tell("warning", format_args!("--continue won't have this turn: {error:#}"));
    }
}

pub fn remove() -> Result<()> {
    let path = path()?;
    match fs::remove_file(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.with_context(|| format!("can't remove {}", path.display())),
    }
}

fn parse(json: &[u8]) -> Result<Last> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let Versioned { version } = serde_json::from_slice(json)?;
    ensure!(version == VERSION, "it has version {version}; this tolmach reads {VERSION}");
    Ok(serde_json::from_slice(json)?)
}

async fn write(session: &Session<'_>, messages: &[Message]) -> Result<()> {
    let config = session.arguments.config.path()?;
    let last = Last { version: VERSION, model: session.model.clone(), config, history: messages.to_vec().into() };
    let folder = setup::state_folder()?;
    fs::create_dir_all(&folder).with_context(|| format!("can't make {}", folder.display()))?;
    Destination::create_private(&path()?)?.save(&serde_json::to_vec(&last)?).await
}

fn path() -> Result<PathBuf> {
    Ok(setup::state_folder()?.join("conversation.json"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_opens_whole() {
        // Never edit this text: users have its like.
        let json = r#"{"version":1,"model":"gpt","config":"/a.yaml","history":{"version":1,"messages":[{"role":"user","parts":[{"body":{"text":"Hi"}}]}]}}"#;
        assert_eq!(serde_json::to_string(&parse(json.as_bytes()).unwrap()).unwrap(), json);
        assert!(parse(br#"{"version":2}"#).err().unwrap().to_string().contains("has version 2"));
    }
}
