//! A run's state on disk.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::Deserialize;
use tempfile::NamedTempFile;

use super::{State, VERSION};

/// The file of one run, which only its owner can read. While this lives, no other process can take the run up.
#[derive(Clone, Debug)]
pub struct StateFile(Arc<Claim>);

#[derive(Debug)]
struct Claim {
    path: PathBuf,
    /// A file of its own, since each save replaces the state's. The system unlocks it if the process is killed.
    _lock: File,
}

/// Why a state file can't be used.
#[derive(Debug, thiserror::Error)]
#[error("can't use the state file {}", path.display())]
pub struct StateError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong.
    #[source]
    pub problem: io::Error,
}

impl StateFile {
    /// Claims the path for a new run. It replaces nothing but the state of a run that has answered.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, StateError> {
        at(path.as_ref(), |path| {
            let file = Self::claim(path)?;
            match read(path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
                Ok(State { answer: None, .. }) => {
                    Err(io::Error::other("it holds an unfinished run; resume or delete it"))
                }
                _ => Ok(file),
            }
        })
    }

    /// Claims the file of an earlier run, and reads it.
    pub fn open(path: impl AsRef<Path>) -> Result<(Self, State), StateError> {
        at(path.as_ref(), |path| {
            fs::metadata(path)?;
            Ok((Self::claim(path)?, read(path)?))
        })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// Deletes it.
    pub fn remove(self) -> Result<(), StateError> {
        at(self.path(), |path| fs::remove_file(path).and_then(|()| fs::remove_file(lock_path(path))))
    }

    /// Replaces the file in one step, and returns when that would survive a loss of power.
    pub(crate) async fn save(&self, state: &State) -> io::Result<()> {
        let claim = self.0.clone();
        let json = serde_json::to_vec(state)?;
        let write = move || {
            let folder = claim.path.parent().unwrap_or(&claim.path);
            let mut file = NamedTempFile::new_in(folder)?;
            file.write_all(&json)?;
            file.as_file().sync_all()?;
            file.persist(&claim.path)?;
            if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
        };
        tokio::task::spawn_blocking(write).await?
    }

    fn claim(path: &Path) -> io::Result<Self> {
        // Windows can't lock a file that is open only for appending.
        let lock = File::options().create(true).write(true).truncate(false).open(lock_path(path))?;
        // A run that has just been dropped keeps the lock until its last save has landed.
        for _ in 0..300 {
            match lock.try_lock() {
                Ok(()) => return Ok(Self(Arc::new(Claim { path: std::path::absolute(path)?, _lock: lock }))),
                Err(TryLockError::WouldBlock) => std::thread::sleep(std::time::Duration::from_millis(10)),
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
        Err(io::Error::other("another process is working on this run"))
    }
}

fn lock_path(path: &Path) -> PathBuf {
    path.with_added_extension("lock")
}

fn at<T>(path: &Path, work: impl FnOnce(&Path) -> io::Result<T>) -> Result<T, StateError> {
    work(path).map_err(|problem| StateError { path: path.into(), problem })
}

fn read(path: &Path) -> io::Result<State> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let json = fs::read(path)?;
    let not_a_state = |error| io::Error::other(format!("it is not the state of a run: {error}"));
    match serde_json::from_slice::<Versioned>(&json).map_err(not_a_state)?.version {
        VERSION => serde_json::from_slice(&json).map_err(not_a_state),
        other => Err(io::Error::other(format!("it has version {other}; this tolmach reads {VERSION}"))),
    }
}
