//! Keeps two processes from making the same file. The system frees a lock whose holder dies.

use std::{
    fs::{File, TryLockError},
    path::Path,
    time::Duration,
};

use crate::{
    FetchProgress, Stage,
    error::{At, Result},
    progress::Report,
};

/// Holds the lock until the file is dropped. It polls, since a thread that waited could not be cancelled.
pub async fn lock(path: &Path, report: &Report) -> Result<File> {
    tokio::fs::create_dir_all(path.parent().unwrap_or(path)).await.writing(path)?;
    // Windows can't lock a file that is open only for appending.
    let file = tokio::fs::File::options().create(true).write(true).truncate(false).open(path).await;
    let file = file.writing(path)?.into_std().await;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => report(FetchProgress { stage: Stage::Waiting, done: 0, total: 0 }),
            Err(TryLockError::Error(error)) => return Err(error).writing(path),
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}
