//! Brings one file in, from where an earlier try left off.

use std::{
    fs::File,
    io::{Read, SeekFrom},
    path::{Path, PathBuf},
};

use reqwest::{StatusCode, header::CONTENT_RANGE};
use sha2::{Digest, Sha256};
use tokio::{
    fs,
    io::{AsyncSeekExt, AsyncWriteExt},
};
use tolmach_core::root_cause;

use super::client::{FileInfo, Hub};
use crate::error::{At, Result, blocking};

pub struct Download<'a> {
    pub hub: &'a Hub,
    pub remote_path: &'a str,
    pub info: &'a FileInfo,
    pub report: &'a (dyn Fn(u64) + Sync),
}

impl Download<'_> {
    /// Makes `blob` appear, whole and checked. The caller holds its lock.
    pub async fn to(&self, blob: &Path) -> Result<()> {
        let partial = blob.with_added_extension("incomplete");
        fs::create_dir_all(blob.parent().unwrap_or(blob)).await.writing(blob)?;
        // Windows can't shorten a file that is open only for appending.
        let file = fs::File::options().create(true).write(true).truncate(false).open(&partial).await;
        let mut file = file.writing(&partial)?;
        let mut have = file.metadata().await.writing(&partial)?.len();
        while have < self.info.size {
            let outcome = self.resume(&mut file, &partial, have).await;
            file.flush().await.writing(&partial)?;
            let before = std::mem::replace(&mut have, file.metadata().await.writing(&partial)?.len());
            // A connection that breaks is worth another for as long as each brings something.
            if have <= before {
                return Err(outcome.err().unwrap_or_else(|| self.hub.failed("the file ended early")));
            }
        }
        file.sync_all().await.writing(&partial)?;

        let FileInfo { tag, size, .. } = self.info;
        if have != *size || tag.len() == 64 && sha256(partial.clone()).await? != *tag {
            fs::remove_file(&partial).await.writing(&partial)?;
            return Err(self.hub.failed("what arrived is not the file that the hub described"));
        }
        fs::rename(&partial, blob).await.writing(blob)
    }

    async fn resume(&self, file: &mut fs::File, path: &Path, mut have: u64) -> Result<()> {
        (self.report)(have);
        let mut response = self.hub.fetch(self.remote_path, have).await?;
        let range = response.headers().get(CONTENT_RANGE).map(|range| range.as_bytes()).unwrap_or_default();
        if response.status() == StatusCode::OK {
            have = 0;
            file.set_len(0).await.writing(path)?;
        } else if !range.starts_with(format!("bytes {have}-").as_bytes()) {
            return Err(self.hub.failed("it sent another part of the file than was asked for"));
        }
        file.seek(SeekFrom::Start(have)).await.writing(path)?;
        while have <= self.info.size
            && let Some(chunk) =
                response.chunk().await.map_err(|error| self.hub.failed(root_cause(&error.without_url())))?
        {
            file.write_all(&chunk).await.writing(path)?;
            have += chunk.len() as u64;
            (self.report)(have);
        }
        Ok(())
    }
}

async fn sha256(path: PathBuf) -> Result<String> {
    blocking(move || {
        let mut file = File::open(&path).reading(&path)?;
        let mut digest = Sha256::new();
        let mut buffer = vec![0; 1 << 20];
        while let count @ 1.. = file.read(&mut buffer).reading(&path)? {
            digest.update(&buffer[..count]);
        }
        Ok(hex::encode(digest.finalize()))
    })
    .await
}
