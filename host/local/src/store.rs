//! From a source to one GGUF file.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::UNIX_EPOCH,
};

use sha2::{Digest, Sha256};

use crate::{
    FetchProgress, HubNetwork, HubOptions, ModelSource, Repository,
    convert::{self, Folder},
    error::{At, Result, blocking, unusable},
    hub::{Hub, Snapshot},
    lock::lock,
    progress::Report,
};

/// Changes whenever the same source would be converted to other bytes.
const VERSION: &str = "v1";

/// Downloads and converts models, and keeps the results. Any number of processes can share its folders.
#[derive(Clone)]
pub struct Store {
    folder: Option<PathBuf>,
    hub: Arc<Hub>,
}

impl Store {
    /// A store that keeps what it converts in `folder`. Without one it can give only GGUF files.
    pub fn new(folder: Option<PathBuf>, hub: HubOptions, network: HubNetwork) -> Self {
        Self { folder, hub: Arc::new(Hub::new(hub, network)) }
    }

    /// The model's GGUF file, downloaded and converted if it has not been.
    ///
    /// It may be dropped at any point, and the next call goes on from there.
    pub async fn get(
        &self,
        source: &ModelSource,
        report: impl Fn(FetchProgress) + Send + Sync + 'static,
    ) -> Result<PathBuf> {
        let report: Report = Arc::new(report);
        match source {
            ModelSource::Hub(repository) => self.get_from_hub(repository, report).await,
            ModelSource::Path(path) if tokio::fs::metadata(path).await.reading(path)?.is_file() => Ok(path.clone()),
            ModelSource::Path(path) => {
                let path = tokio::fs::canonicalize(path).await.reading(path)?;
                let target = self.conversions_folder(&path.to_string_lossy())?;
                let (folder, state) = blocking(move || Folder::open(&path).and_then(with_state)).await?;
                converted(folder, target.join(format!("{state}.gguf")), report).await
            }
        }
    }

    async fn get_from_hub(&self, repository: &Repository, report: Report) -> Result<PathBuf> {
        let mut snapshot = Snapshot::open(&self.hub, repository, report.clone()).await;
        if let Some(file) = &repository.gguf {
            return snapshot.require(file).await;
        }
        let target = self.conversions_folder(&repository.to_string())?;
        let named = |commit: &str| target.join(format!("{commit}.gguf"));
        if let Some(path) = snapshot.commit.as_deref().map(named).filter(|path| path.is_file()) {
            return Ok(path);
        }
        // The hub's cache may have been emptied, or hold only part of a later commit. Neither calls for the network.
        if let Some(earlier) = conversions(&target).next()
            && Snapshot::open(&self.hub, repository, report.clone()).await.offline().safetensors().await.is_err()
        {
            return Ok(earlier);
        }
        let (path, commit) = snapshot.safetensors().await?;
        converted(blocking(move || Folder::open(&path)).await?, named(&commit), report).await
    }

    /// The folder for one source's conversions.
    fn conversions_folder(&self, source: &str) -> Result<PathBuf> {
        let folder = self.folder.as_ref().ok_or_else(|| unusable("there is no cache folder to keep it in"))?;
        let last = source.rsplit(['/', '\\']).next().unwrap_or_default().chars();
        let label: String = last.filter(|it| it.is_ascii_alphanumeric() || "-_.@".contains(*it)).take(64).collect();
        Ok(folder.join(VERSION).join(format!("{label}-{}", short_digest(source))))
    }
}

/// Adds a digest that changes when any of the folder's files does.
fn with_state(folder: Folder) -> Result<(Folder, String)> {
    let mut state = String::new();
    for path in &folder.files {
        let facts = fs::metadata(path).reading(path)?;
        let modified = facts.modified().reading(path)?.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        state += &format!("{} {} {modified}\n", fs::canonicalize(path).reading(path)?.display(), facts.len());
    }
    Ok((folder, short_digest(&state)))
}

fn short_digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..8])
}

fn conversions(target: &Path) -> impl Iterator<Item = PathBuf> {
    let paths = fs::read_dir(target).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "gguf"))
}

/// Makes sure that `path` holds the folder's conversion. It appears whole or not at all, and replaces those beside it.
async fn converted(folder: Folder, path: PathBuf, report: Report) -> Result<PathBuf> {
    if path.is_file() {
        return Ok(path);
    }
    let lock = lock(&path.with_file_name("lock"), &report).await?;
    blocking(move || {
        // The thread holds the lock, since it keeps running if the caller is cancelled.
        let _lock = lock;
        if path.is_file() {
            return Ok(path);
        }
        let partial = path.with_file_name("partial");
        let written = convert::write(&folder, &partial, &report);
        if let Err(error) = written.and_then(|()| fs::rename(&partial, &path).writing(&path)) {
            fs::remove_file(&partial).ok();
            return Err(error);
        }
        for stale in conversions(path.parent().unwrap_or(&path)).filter(|other| *other != path) {
            fs::remove_file(stale).ok();
        }
        Ok(path)
    })
    .await
}
