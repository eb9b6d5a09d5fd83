//! One commit of a repository in the hub's cache.
//!
//! Under `models--OWNER--NAME`, `refs/REVISION` holds the commit, `blobs/TAG` a file's bytes, `snapshots/COMMIT/FILE` a
//! link to those, and `.no_exist/COMMIT/FILE` marks a file that another client found to be missing.

use std::path::{Path, PathBuf};

use tokio::fs;

use super::{Hub, download::Download};
use crate::{
    FetchProgress, ModelError, Repository, Stage,
    convert::{
        CONFIG, Config, INDEX, TEMPLATE, TOKENIZER, TOKENIZER_CONFIG, TokenizerConfig, WEIGHTS, read_json, shards,
    },
    error::{At, Result, unusable},
    fit,
    lock::lock,
    progress::Report,
    source::is_plain,
};

pub struct Snapshot<'a> {
    hub: &'a Hub,
    repository: &'a Repository,
    /// Once it is known, every file comes from it, so that no two are of different commits.
    pub commit: Option<String>,
    is_offline: bool,
    report: Report,
}

impl<'a> Snapshot<'a> {
    pub async fn open(hub: &'a Hub, repository: &'a Repository, report: Report) -> Self {
        let mut snapshot = Self { hub, repository, commit: None, is_offline: hub.options.offline, report };
        let Repository { revision, .. } = repository;
        if revision.len() == 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            snapshot.commit = Some(revision.clone());
        } else if let Ok(path) = snapshot.path(&["refs", revision]) {
            snapshot.commit = fs::read_to_string(path).await.ok().filter(|commit| is_plain(commit));
        }
        snapshot
    }

    pub fn offline(self) -> Self {
        Self { is_offline: true, ..self }
    }

    /// Gets all that converting reads, and gives its folder and its commit.
    pub async fn safetensors(&mut self) -> Result<(PathBuf, String)> {
        let config = self.require(CONFIG).await?;
        // A model that can't be run is refused before its weights are fetched.
        Config::read(&config)?;
        self.require(TOKENIZER).await?;
        if read_json::<TokenizerConfig>(&self.require(TOKENIZER_CONFIG).await?)?.template().is_none() {
            self.file(TEMPLATE).await?;
        }
        if config.with_file_name(INDEX).exists() || self.file(WEIGHTS).await?.is_none() {
            let index = self.file(INDEX).await?.ok_or_else(|| unusable("its repository has no safetensors"))?;
            for shard in shards(&index)? {
                self.require(&shard).await?;
            }
        }
        Ok((config.with_file_name(""), self.commit.clone().unwrap_or_default()))
    }

    pub async fn require(&mut self, name: &str) -> Result<PathBuf> {
        self.file(name).await?.ok_or_else(|| unusable(format_args!("the hub has no {name} in {}", self.repository)))
    }

    /// A file's path, or nothing if the repository lacks it.
    async fn file(&mut self, name: &str) -> Result<Option<PathBuf>> {
        if let Some(commit) = &self.commit {
            let link = self.path(&["snapshots", commit, name])?;
            if link.is_file() || self.path(&[".no_exist", commit, name])?.exists() {
                return Ok(Some(link).filter(|link| link.is_file()));
            }
        }
        if self.is_offline {
            return Err(ModelError::Unavailable(format!("its {name} is not in the cache, and HF_HUB_OFFLINE is set")));
        }

        let Repository { id, revision, gguf } = self.repository;
        let remote_path = |revision: &str| format!("{id}/resolve/{revision}/{name}");
        let Some(info) = self.hub.describe(&remote_path(self.commit.as_ref().unwrap_or(revision))).await? else {
            return Ok(None);
        };
        if gguf.is_some() {
            fit::check_size(info.size)?;
        }
        if self.commit.is_none() {
            write(&self.path(&["refs", revision])?, &info.commit).await?;
        }
        let commit = self.commit.get_or_insert_with(|| info.commit.clone()).clone();

        let blob = self.path(&["blobs", &info.tag])?;
        let link = self.path(&["snapshots", &commit, name])?;
        let locks = self.cache()?.join(".locks").join(self.folder_name());
        let _lock = lock(&locks.join(format!("{}.lock", info.tag)), &self.report).await?;
        if !blob.is_file() {
            let total = info.size;
            let report = |done| (self.report)(FetchProgress { stage: Stage::Downloading(name.into()), done, total });
            Download { hub: self.hub, remote_path: &remote_path(&commit), info: &info, report: &report }
                .to(&blob)
                .await?;
        }
        if link.symlink_metadata().is_err() {
            fs::create_dir_all(link.parent().unwrap_or(&link)).await.writing(&link)?;
            #[cfg(unix)]
            let made = fs::symlink(format!("{}blobs/{}", "../".repeat(name.split('/').count() + 1), info.tag), &link);
            #[cfg(not(unix))]
            let made = fs::hard_link(&blob, &link);
            made.await.writing(&link)?;
        }
        Ok(Some(link))
    }

    fn cache(&self) -> Result<&Path> {
        self.hub.options.cache.as_deref().ok_or_else(|| unusable("there is no home folder to download to; set HF_HOME"))
    }

    fn folder_name(&self) -> String {
        format!("models--{}", self.repository.id.replace('/', "--"))
    }

    fn path(&self, parts: &[&str]) -> Result<PathBuf> {
        Ok(self.cache()?.join(self.folder_name()).join(PathBuf::from_iter(parts)))
    }
}

/// Another process sees the file whole or not at all.
async fn write(path: &Path, text: &str) -> Result<()> {
    let draft = path.with_added_extension(format!("{:x}", fastrand::u64(..)));
    fs::create_dir_all(path.parent().unwrap_or(path)).await.writing(path)?;
    fs::write(&draft, text).await.writing(path)?;
    fs::rename(&draft, path).await.writing(path)
}
