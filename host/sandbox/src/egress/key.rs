//! Where keys come from.

use std::{fmt, path::PathBuf};

use tokio::{fs::File, io::AsyncReadExt};
use tolmach_core::{Error, ErrorCode, Result, async_trait};
use tolmach_policy::Secret;

/// More than any key, and little enough that a wrong path costs nothing.
const MAX_FILE_BYTES: u64 = 64 * 1024;

/// A store of one provider's key. It is asked once for each call, within the call's deadlines.
#[async_trait]
pub trait KeySource: Send + Sync {
    /// The key to use now.
    async fn key(&self) -> Result<Secret>;
}

impl fmt::Debug for dyn KeySource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("KeySource")
    }
}

#[async_trait]
impl KeySource for Secret {
    async fn key(&self) -> Result<Secret> {
        Ok(self.clone())
    }
}

/// A file that holds a key. It is read for each call, so a new key takes effect at once.
#[derive(Clone, Debug)]
pub struct KeyFile(pub PathBuf);

#[async_trait]
impl KeySource for KeyFile {
    async fn key(&self) -> Result<Secret> {
        let failed =
            |why: String| Error::new(ErrorCode::InvalidConfig, format!("key file {}: {why}", self.0.display()));
        let mut text = String::new();
        let read = async { File::open(&self.0).await?.take(MAX_FILE_BYTES).read_to_string(&mut text).await };
        read.await.map_err(|error| failed(error.to_string()))?;
        Secret::new(&text).map_err(|error| failed(error.to_string()))
    }
}
