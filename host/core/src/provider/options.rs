//! How a call is made, as opposed to what it asks.

use std::{any::Any, future::pending, sync::Arc};

use futures_util::future::OptionFuture;
use tokio_util::sync::CancellationToken;

use crate::{
    Abandoned, Capture, Error, ErrorCode, MemoryShare,
    time::{Instant, sleep_until},
};

/// How a call is made, as opposed to what it asks.
#[derive(Clone, Debug, Default)]
pub struct CallOptions {
    /// Ends the call as `cancelled`. Unlike dropping the stream, it keeps the usage so far.
    pub cancel: Option<CancellationToken>,
    /// Ends the call as `timeout`, retries included.
    pub deadline: Option<Instant>,
    /// Calls with the same session go to the same provider of a route, which keeps its prompt cache warm.
    pub session: Option<String>,
    /// Keeps the raw HTTP exchanges, with keys removed.
    pub capture: Option<Capture>,
    /// Gets the call's attempts if its stream is dropped before the end.
    pub abandoned: Option<Abandoned>,
    /// Has a router estimate the usage and cost of a text whose vendor reports none, as it does for one that is cut.
    pub estimate_usage: bool,
    /// The share of the memory budget of the client that the call is for. Without one, only the adapter's counts.
    pub memory: Option<MemoryShare>,
    /// Room under providers' limits that was acquired ahead of the call, as a router's `RatePermits`.
    pub permits: Option<Arc<dyn Any + Send + Sync>>,
}

impl CallOptions {
    /// Waits until the call is cancelled or past its deadline, and gives the error to end it with.
    pub async fn interrupted(&self) -> Error {
        let cancelled = OptionFuture::from(self.cancel.as_ref().map(CancellationToken::cancelled));
        let late = OptionFuture::from(self.deadline.map(sleep_until));
        tokio::select! {
            biased;
            Some(()) = cancelled => Error::new(ErrorCode::Cancelled, "the caller cancelled the call"),
            Some(()) = late => Error::new(ErrorCode::Timeout, "the caller's deadline passed"),
            else => pending().await,
        }
    }

    /// Does some work, unless the call is [interrupted](Self::interrupted) first.
    pub async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Result<T, Error> {
        tokio::select! {
            biased;
            done = work => Ok(done),
            error = self.interrupted() => Err(error),
        }
    }
}
