//! A response's body, as the adapter sees it.

use std::{
    future::poll_fn,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use http_body::{Body, Frame};
use tokio::time::Instant;
use tolmach_policy::{BodyFilter, Fault};

use super::{GatedClient, network::Download};

/// A response's body, counted and scrubbed. Each frame is all that had arrived, and none is empty.
pub struct VendorBody {
    client: Arc<GatedClient>,
    /// Absent once the body has ended.
    download: Option<Box<Download>>,
    filter: BodyFilter,
    prefetched: Option<Bytes>,
    /// The exchange's number in the client's capture.
    captured: Option<usize>,
}

impl VendorBody {
    pub(super) fn new(
        client: Arc<GatedClient>,
        download: Box<Download>,
        filter: BodyFilter,
        captured: Option<usize>,
    ) -> Self {
        Self { client, download: Some(download), filter, prefetched: None, captured }
    }

    /// Waits for the first frame, which of an error's body is the only one.
    pub(super) async fn prefetch(&mut self) -> Result<(), Fault> {
        self.prefetched = poll_fn(|context| self.poll_filtered(context)).await.transpose()?;
        Ok(())
    }

    fn poll_filtered(&mut self, context: &mut Context<'_>) -> Poll<Option<Result<Bytes, Fault>>> {
        while let Some(download) = &mut self.download {
            let next = ready!(download.poll_joined(context)).transpose();
            let filtered = self.client.with_state(|state| {
                if next.is_ok() {
                    state.last_heard = Some(Instant::now());
                }
                state.gate.receive_body(&mut self.filter, next)
            });
            if self.filter.has_ended() {
                self.download = None;
            }
            let bytes = filtered?;
            if !bytes.is_empty() {
                return Poll::Ready(Some(Ok(bytes)));
            }
        }
        Poll::Ready(self.prefetched.take().map(Ok))
    }
}

impl Body for VendorBody {
    type Data = Bytes;
    type Error = Fault;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Fault>>> {
        self.poll_filtered(context).map_ok(|bytes| {
            if let Some((capture, number)) = self.client.capture.as_ref().zip(self.captured) {
                capture.update(number, |exchange| exchange.response_body.extend_from_slice(&bytes));
            }
            Frame::data(bytes)
        })
    }
}

impl Drop for VendorBody {
    fn drop(&mut self) {
        if let Some(download) = self.download.take() {
            self.client.with_state(|state| state.keep_unread(download));
        }
    }
}
