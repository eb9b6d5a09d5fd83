//! Compiled adapters on disk. An entry is the native code, then a checksum of the entry's name and that code.

use std::{
    cmp::Reverse,
    fs::{self, DirBuilder, File, Metadata},
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use sha2::{Digest as _, Sha256};
use tempfile::NamedTempFile;
use wasmtime::Engine;

use super::{Artifact, Digest};

const CHECKSUM_BYTES: usize = 32;
const EXTENSION: &str = "compiled";
/// Room for dozens of adapters that carry JavaScript or Python. With no bound, uploads could fill the disk.
const MAX_CACHE_BYTES: u64 = 2 << 30;
/// An entry's time is that of its last use, to within this. So most loads write nothing.
const USE_PRECISION: Duration = Duration::from_secs(3600);

pub struct Cache {
    folder: PathBuf,
    /// Differs for each wasmtime version, configuration and processor.
    engine: u64,
}

impl Cache {
    pub fn new(folder: PathBuf, engine: &Engine) -> Self {
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Self { folder, engine: hasher.finish() }
    }

    /// An entry, unless it is missing or damaged, or someone else could have written it.
    pub(super) fn get(&self, digest: &Digest) -> Option<Artifact> {
        let name = self.name(digest);
        ensure_private(&self.folder, &self.folder.metadata().ok()?).ok()?;
        let path = self.folder.join(&name);
        let mut file = File::open(&path).ok()?;
        // Asked of the open file, so that nothing can be swapped in after the check.
        let metadata = file.metadata().ok()?;
        ensure_private(&path, &metadata).ok()?;
        if metadata.modified().is_ok_and(|used| used.elapsed().is_ok_and(|age| age > USE_PRECISION)) {
            // Windows sets a time only through a file that is open for writing. A read-only cache still serves.
            File::options().write(true).open(&path).and_then(|file| file.set_modified(SystemTime::now())).ok();
        }
        let mut code = Vec::new();
        file.read_to_end(&mut code).ok()?;
        let stored = code.split_off(code.len().checked_sub(CHECKSUM_BYTES)?);
        (stored == checksum(&name, &code)).then_some(Artifact(code))
    }

    pub(super) fn put(&self, digest: &Digest, Artifact(code): &Artifact) -> io::Result<()> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.folder)?;
        ensure_private(&self.folder, &self.folder.metadata()?)?;

        let name = self.name(digest);
        let mut file = NamedTempFile::new_in(&self.folder)?;
        file.write_all(code)?;
        file.write_all(&checksum(&name, code))?;
        file.persist(self.folder.join(name))?;
        self.trim(MAX_CACHE_BYTES)
    }

    /// Removes the entries that have gone unused for longest, until the rest fit.
    fn trim(&self, max_bytes: u64) -> io::Result<()> {
        let mut entries = Vec::new();
        for path in fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path()) {
            // Another process may be trimming too.
            if let Ok(metadata) = path.symlink_metadata()
                && path.extension().is_some_and(|extension| extension == EXTENSION)
            {
                entries.push((Reverse(metadata.modified()?), metadata.len(), path));
            }
        }
        entries.sort();
        let mut total = 0;
        for (_, bytes, path) in entries {
            total += bytes;
            if total > max_bytes {
                fs::remove_file(path).ok();
            }
        }
        Ok(())
    }

    fn name(&self, digest: &Digest) -> String {
        format!("{digest}-{:016x}.{EXTENSION}", self.engine)
    }
}

fn checksum(name: &str, code: &[u8]) -> [u8; CHECKSUM_BYTES] {
    Sha256::new().chain_update(name).chain_update(code).finalize().into()
}

#[cfg(unix)]
fn ensure_private(_: &Path, metadata: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    match metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0 {
        true => Ok(()),
        false => Err(io::Error::other("another user can write to the cache")),
    }
}

/// Windows keeps other users out of a user's own folder. Elsewhere on a drive, it lets them write.
#[cfg(not(unix))]
fn ensure_private(path: &Path, _: &Metadata) -> io::Result<()> {
    let home = std::env::home_dir().ok_or(io::ErrorKind::NotFound)?;
    match path.canonicalize()?.starts_with(home.canonicalize()?) {
        true => Ok(()),
        false => Err(io::Error::other("the cache is outside the user's own folder")),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn trimming_keeps_what_was_used_last_and_what_is_no_entry() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        let cache = Cache { folder: folder.path().into(), engine: 1 };
        let digests = [b"a", b"b", b"c"].map(|name| Digest::of(name));
        for (days, digest) in [3, 2, 1].into_iter().zip(&digests) {
            cache.put(digest, &Artifact(vec![0; 68]))?;
            let used = SystemTime::now() - Duration::from_secs(days * 24 * 3600);
            File::open(folder.path().join(cache.name(digest)))?.set_modified(used)?;
        }
        fs::write(folder.path().join("model.gguf"), [0; 1000])?;

        assert!(cache.get(&Digest::of(b"a")).is_some());
        cache.trim(200)?;
        assert_eq!(digests.map(|digest| cache.get(&digest).is_some()), [true, false, true]);
        assert!(folder.path().join("model.gguf").exists());
        Ok(())
    }
}
