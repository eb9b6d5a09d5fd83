//! The grant of named files.
//!
//! The host opens each file itself. The adapter's folder is only a table of names, so no path that it gives ever
//! reaches the operating system, and there is no way out to guard.

mod reader;
mod wasi;

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    path::Path,
    sync::Arc,
};

pub(crate) use wasi::add_to_linker;

/// Files that an adapter may read, and nothing more: it finds each as `/files/NAME`. Clones share the open files.
#[derive(Clone, Debug, Default)]
pub struct Files(Arc<BTreeMap<String, Arc<File>>>);

impl Files {
    /// Opens the regular file at `path`, which may be a link, and grants it as `name`.
    ///
    /// It stays open, so whatever is put at that path later is not seen.
    pub async fn grant(&mut self, name: &str, path: &Path) -> io::Result<()> {
        if !Self::is_name(name) {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, Self::NAME_RULE));
        }
        let path = path.to_owned();
        let file = tokio::task::spawn_blocking(move || open(&path)).await??;
        Arc::make_mut(&mut self.0).insert(name.into(), Arc::new(file));
        Ok(())
    }

    /// The size of them all.
    pub async fn bytes(&self) -> u64 {
        let mut bytes = 0;
        for file in self.0.values() {
            bytes += reader::size(file.clone()).await.unwrap_or(0);
        }
        bytes
    }

    /// What [`is_name`](Self::is_name) asks, in words for an error.
    pub const NAME_RULE: &str = "a file's name has only letters, digits, `.`, `-` and `_`, and starts with no dot";

    /// Whether a file can be granted under this name.
    pub fn is_name(name: &str) -> bool {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-_".contains(&byte);
        (1..=255).contains(&name.len()) && !name.starts_with('.') && name.bytes().all(is_plain)
    }
}

fn open(path: &Path) -> io::Result<File> {
    // Opening a pipe would wait for its writer, and a device has no end.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
    }
    File::open(path)
}
