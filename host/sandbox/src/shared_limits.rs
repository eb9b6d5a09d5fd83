//! What binds all the providers of one adapter together.

use std::{future::pending, sync::Arc};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tolmach_core::{CancellationToken, Error, ErrorCode};

/// What binds several providers together: give each a clone. The default binds nothing.
#[derive(Clone, Debug, Default)]
pub struct SharedLimits {
    slots: Option<Arc<Semaphore>>,
    unregistered: Option<CancellationToken>,
}

impl SharedLimits {
    /// At most `concurrency` calls run at once. When `unregistered` is cancelled, they end and no more start.
    pub fn new(concurrency: Option<u32>, unregistered: Option<CancellationToken>) -> Self {
        Self { slots: concurrency.map(|calls| Arc::new(Semaphore::new(calls as usize))), unregistered }
    }

    pub(crate) async fn slot(&self) -> Option<OwnedSemaphorePermit> {
        self.slots.clone()?.acquire_owned().await.ok()
    }

    pub(crate) async fn unregistered(&self) -> Error {
        match &self.unregistered {
            Some(token) => token.cancelled().await,
            None => pending().await,
        }
        Error::new(ErrorCode::ProviderNotFound, "the provider's adapter has been unregistered")
    }
}
