//! Files that appear whole or not at all.

use std::{
    fs::{self, File},
    io::{self, IsTerminal},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;
use tokio::io::{AsyncWrite, AsyncWriteExt};

/// A file, or standard output for `-`. A file gets its name at [`keep`](Self::keep), and is removed if dropped before.
pub struct Destination {
    writer: Box<dyn AsyncWrite + Unpin>,
    path: PathBuf,
    /// Absent for a pipe or a device, which is written in place.
    draft: Option<TempPath>,
}

impl Destination {
    /// Opens it. Do so before the call, so that a wrong path costs nothing.
    pub fn create(path: &Path) -> Result<Self> {
        Self::open(path, false)
    }

    /// The same, for a file that only its owner may read.
    pub fn create_private(path: &Path) -> Result<Self> {
        Self::open(path, true)
    }

    #[cfg_attr(windows, expect(unused_variables, reason = "a file has its folder's rights there"))]
    fn open(path: &Path, is_private: bool) -> Result<Self> {
        const TERMINAL: &str = "this output is not for a terminal: name a file, or pipe it";
        if path == "-" {
            ensure!(!io::stdout().is_terminal(), TERMINAL);
            return Ok(Self { writer: Box::new(tokio::io::stdout()), path: path.into(), draft: None });
        }
        let cannot = || format!("can't write {}", path.display());
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            let file = File::options().write(true).open(path).with_context(cannot)?;
            ensure!(!file.is_terminal(), TERMINAL);
            return Ok(Self { writer: Box::new(tokio::fs::File::from_std(file)), path: path.into(), draft: None });
        }

        // Through a link, it is the link's target that is replaced.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).with_context(cannot)?;
        let mut draft = tempfile::Builder::new();
        draft.prefix(".tolmach-").suffix(".part");
        #[cfg(unix)]
        if !is_private {
            let usual = std::os::unix::fs::PermissionsExt::from_mode(0o666);
            draft.permissions(existing.map_or(usual, |existing| existing.permissions()));
        }
        let draft = draft.tempfile_in(path.parent().unwrap_or(&path));
        let (file, draft) = draft.map_err(|error| io::Error::from(error.kind())).with_context(cannot)?.into_parts();
        Ok(Self { writer: Box::new(tokio::fs::File::from_std(file)), path, draft: Some(draft) })
    }

    /// Writes and flushes, so that a player at the end of a pipe hears it at once.
    pub async fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let written = async { self.writer.write_all(bytes).await.and(self.writer.flush().await) };
        written.await.with_context(|| format!("can't write {}", self.path.display()))
    }

    /// Writes the whole content, and keeps it.
    pub async fn save(mut self, bytes: &[u8]) -> Result<()> {
        self.write(bytes).await?;
        self.keep()
    }

    /// Gives a file its name.
    pub fn keep(self) -> Result<()> {
        drop(self.writer);
        let kept = self.draft.map_or(Ok(()), |draft| draft.persist(&self.path));
        kept.with_context(|| format!("can't write {}", self.path.display()))
    }
}

/// The one of these formats that a file's extension asks for.
pub fn format_of(path: &Path, formats: &[&str]) -> Option<String> {
    let extension = path.extension()?.to_str()?.to_lowercase();
    let format = match extension.as_str() {
        "jpg" => "jpeg",
        "ogg" => "opus",
        same => same,
    };
    formats.contains(&format).then(|| format.into())
}
