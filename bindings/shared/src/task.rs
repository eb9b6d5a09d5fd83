//! Work that a package waits for.

use std::{
    future::ready,
    pin::Pin,
    task::{Context, Poll},
};

use futures_util::{FutureExt, future::BoxFuture};
use tokio::task::{AbortHandle, JoinError};
use tolmach::ErrorCode;

use crate::{Failure, Local, Result, runtime};

/// A result that is still to come. Any thread and any executor can poll it, and dropping it cancels its work.
#[must_use = "dropping it cancels its work"]
pub struct Task<T>(Local<BoxFuture<'static, Result<T>>>);

impl<T: Send + 'static> Task<T> {
    /// Starts some work on the host's runtime.
    pub fn spawn(work: impl Future<Output = Result<T>> + Send + 'static) -> Self {
        let running = match runtime() {
            Ok(runtime) => runtime.spawn(work),
            Err(failure) => return Self::failed(failure),
        };
        let guard = AbortOnDrop(running.abort_handle());
        Self::waiting(async move {
            let _guard = guard;
            running.await.map_err(crashed)?
        })
    }

    /// One that has failed already.
    pub fn failed(failure: Failure) -> Self {
        Self::waiting(ready(Err(failure)))
    }

    /// The future runs on the thread that polls it, so it must do no more than wait.
    pub(crate) fn waiting(wait: impl Future<Output = Result<T>> + Send + 'static) -> Self {
        Self(Local::new(wait.boxed()))
    }
}

impl<T> Future for Task<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        self.0.get_mut()?.as_mut().poll(context)
    }
}

pub(crate) struct AbortOnDrop(pub AbortHandle);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

fn crashed(error: JoinError) -> Failure {
    Failure::new(ErrorCode::Unavailable, format!("the host failed: {error}"))
}
