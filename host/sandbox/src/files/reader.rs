//! Reads a granted file, off the runtime's threads and in pieces of a bounded size.

use std::{fs::File, io, sync::Arc};

use bytes::Bytes;
use futures_util::FutureExt;
use tokio::task::JoinHandle;
use tolmach_core::async_trait;
use wasmtime_wasi::p2::{InputStream, Pollable, StreamError, StreamResult};

/// Large enough that changing threads for each read costs little beside the copy.
const MAX_READ_BYTES: u64 = 1 << 20;
/// What a stream that is polled holds in the host. An adapter can keep hundreds.
const READ_AHEAD_BYTES: u64 = 64 << 10;

/// Up to `length` bytes, and none only at the end. Calls share the file, so its cursor is never used.
pub async fn read_at(file: Arc<File>, offset: u64, length: u64) -> io::Result<Vec<u8>> {
    let read = move || {
        let mut bytes = vec![0; length.min(MAX_READ_BYTES) as usize];
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::read_at(&*file, &mut bytes, offset)?;
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_read(&*file, &mut bytes, offset)?;
        bytes.truncate(count);
        Ok(bytes)
    };
    tokio::task::spawn_blocking(read).await?
}

pub async fn size(file: Arc<File>) -> io::Result<u64> {
    Ok(tokio::task::spawn_blocking(move || file.metadata()).await??.len())
}

/// A file from some offset on.
pub struct Reader {
    file: Arc<File>,
    /// Of the first byte that has not been fetched.
    offset: u64,
    /// What has been fetched and not yet taken, or how the stream ended.
    ahead: StreamResult<Bytes>,
    fetching: Option<JoinHandle<io::Result<Vec<u8>>>>,
}

impl Reader {
    pub fn new(file: Arc<File>, offset: u64) -> Self {
        Self { file, offset, ahead: Ok(Bytes::new()), fetching: None }
    }

    fn needs_fetch(&self) -> bool {
        self.ahead.as_ref().is_ok_and(Bytes::is_empty)
    }

    fn fetched(&mut self, outcome: io::Result<Vec<u8>>) {
        self.fetching = None;
        self.ahead = match outcome {
            Ok(bytes) if bytes.is_empty() => Err(StreamError::Closed),
            Ok(bytes) => {
                self.offset += bytes.len() as u64;
                Ok(bytes.into())
            }
            Err(error) => Err(StreamError::LastOperationFailed(error.into())),
        };
    }

    fn fetch(&mut self) -> &mut JoinHandle<io::Result<Vec<u8>>> {
        self.fetching.get_or_insert_with(|| tokio::spawn(read_at(self.file.clone(), self.offset, READ_AHEAD_BYTES)))
    }
}

#[async_trait]
impl InputStream for Reader {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        // An adapter may call this in a loop without ever waiting.
        if self.needs_fetch()
            && let Some(outcome) = self.fetch().now_or_never()
        {
            self.fetched(outcome.unwrap_or_else(|error| Err(error.into())));
        }
        match &mut self.ahead {
            Ok(bytes) if size < bytes.len() => Ok(bytes.split_to(size)),
            Ok(bytes) => Ok(std::mem::take(bytes)),
            Err(error) => Err(std::mem::replace(error, StreamError::Closed)),
        }
    }

    async fn blocking_read(&mut self, size: usize) -> StreamResult<Bytes> {
        if self.needs_fetch() && self.fetching.is_none() {
            let outcome = read_at(self.file.clone(), self.offset, READ_AHEAD_BYTES.max(size as u64)).await;
            self.fetched(outcome);
        }
        self.ready().await;
        self.read(size)
    }

    /// Waits, so that an adapter can't queue more reads than it holds streams.
    async fn cancel(&mut self) {
        if let Some(fetching) = self.fetching.take() {
            fetching.await.ok();
        }
    }
}

#[async_trait]
impl Pollable for Reader {
    async fn ready(&mut self) {
        if self.needs_fetch() {
            let outcome = self.fetch().await;
            self.fetched(outcome.unwrap_or_else(|error| Err(error.into())));
        }
    }
}
