//! Compiled adapters on disk. An entry is the native code, then a checksum of the entry's name and that code.

use std::{
    fs::{DirBuilder, File, Metadata},
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, Read, Write},
    path::PathBuf,
};

use sha2::{Digest as _, Sha256};
use tempfile::NamedTempFile;
use wasmtime::Engine;

use super::{Artifact, Digest};

const CHECKSUM_BYTES: usize = 32;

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
        ensure_private(&self.folder.metadata().ok()?).ok()?;
        let mut file = File::open(self.folder.join(&name)).ok()?;
        // Asked of the open file, so that nothing can be swapped in after the check.
        ensure_private(&file.metadata().ok()?).ok()?;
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
        ensure_private(&self.folder.metadata()?)?;

        let name = self.name(digest);
        let mut file = NamedTempFile::new_in(&self.folder)?;
        file.write_all(code)?;
        file.write_all(&checksum(&name, code))?;
        file.persist(self.folder.join(name))?;
        Ok(())
    }

    fn name(&self, digest: &Digest) -> String {
        format!("{digest}-{:016x}.compiled", self.engine)
    }
}

fn checksum(name: &str, code: &[u8]) -> [u8; CHECKSUM_BYTES] {
    Sha256::new().chain_update(name).chain_update(code).finalize().into()
}

#[cfg(unix)]
fn ensure_private(metadata: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    match metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0 {
        true => Ok(()),
        false => Err(io::Error::other("another user can write to the cache")),
    }
}

#[cfg(not(unix))]
fn ensure_private(_: &Metadata) -> io::Result<()> {
    Err(io::Error::other("who can write to the cache can't be checked on this system"))
}
