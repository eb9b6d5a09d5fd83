//! The configuration as text, to be changed and put back.

use std::{
    fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use tolmach::{AdapterConfig, ConfigFile, Digest};

use crate::{
    output::{file::Destination, terminal},
    setup::ConfigArguments,
};

pub struct ConfigText {
    pub path: PathBuf,
    pub file: ConfigFile,
    /// With its byte order mark, if it has one.
    pub text: String,
    /// Absent if there is no file yet.
    bytes: Option<Vec<u8>>,
    encoding: &'static Encoding,
}

impl ConfigText {
    pub fn open(arguments: &ConfigArguments) -> Result<Self> {
        let path = ConfigFile::named_path(arguments.config.as_deref()).or_else(ConfigFile::usual_path);
        let path = path.context("there is no configuration folder; add --config FILE")?;
        let file = if path.symlink_metadata().is_ok() { ConfigFile::read(&path)? } else { ConfigFile::absent() };
        let bytes = read(&path)?;
        let content = bytes.as_deref().unwrap_or_default();
        let encoding = Encoding::for_bom(content).map_or(UTF_8, |(encoding, _)| encoding);
        let text = encoding.decode_without_bom_handling(content).0.into_owned();
        Ok(Self { path, file, text, bytes, encoding })
    }

    pub fn exists(&self) -> bool {
        self.bytes.is_some()
    }

    /// Another text, as it would be read from this file.
    pub fn parse(&self, text: &str) -> Result<ConfigFile> {
        Ok(ConfigFile::parse(text.trim_start_matches('\u{feff}'))?.at(&self.path))
    }

    /// Replaces the file in one step, unless the text is the same.
    pub async fn save(&self, text: &str) -> Result<()> {
        if text == self.text {
            return Ok(());
        }
        let path = &self.path;
        let mut file = if self.exists() { Destination::create(path)? } else { Destination::create_private(path)? };
        file.write(&self.encode(text)).await?;
        ensure!(read(path)? == self.bytes, "{} has changed meanwhile; try again", path.display());
        file.keep()
    }

    /// Stores the component first, so that an interruption leaves a configuration that works. A failure leaves nothing.
    pub async fn save_with(&self, text: &str, component: &[u8]) -> Result<()> {
        let stored = self.path.with_file_name(AdapterConfig::stored_path(Digest::of(component)));
        let added = Vec::from_iter(stored.ancestors().take_while(|path| path.symlink_metadata().is_err()));
        let saved = async {
            let made = stored.parent().map_or(Ok(()), fs::create_dir_all);
            made.with_context(|| format!("can't write {}", stored.display()))?;
            Destination::create(&stored)?.save(component).await?;
            self.save(text).await
        };
        saved.await.inspect_err(|_| {
            for path in added {
                fs::remove_file(path).or_else(|_| fs::remove_dir(path)).ok();
            }
        })
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        match self.encoding {
            encoding if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            encoding if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into(),
        }
    }
}

/// Fails unless the operator agrees.
pub async fn confirm(question: &str) -> Result<()> {
    ensure!(terminal::can_ask(), "nothing was changed, since there is no terminal to ask on; add --yes to agree");
    ensure!(terminal::ask(question).await, "nothing was changed");
    Ok(())
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    let absent = |error: io::Error| if error.kind() == ErrorKind::NotFound { Ok(None) } else { Err(error) };
    fs::read(path).map(Some).or_else(absent).with_context(|| format!("can't read {}", path.display()))
}
