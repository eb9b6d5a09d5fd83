//! A response's body, as the adapter sees it.

use std::{
    future::poll_fn,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use http::StatusCode;
use http_body::{Body, Frame};
use tokio::time::timeout;
use tolmach_policy::{Scrubber, scrub_masked};

use crate::egress::{Fault, Gate, network::Download};

/// An error body is cut here. Real ones that quote the request stay far below.
const MAX_ERROR: usize = 256 * 1024;

/// A response's body, counted and scrubbed. Each frame is all that had arrived, and none is empty.
pub struct VendorBody {
    gate: Arc<Gate>,
    download: Option<Box<Download>>,
    scrubber: Option<Scrubber>,
    /// An error body, which is read whole before the adapter sees any of it.
    whole: Option<Bytes>,
    captured: Option<usize>,
}

impl VendorBody {
    pub(crate) fn new(gate: Arc<Gate>, download: Box<Download>, captured: Option<usize>) -> Self {
        Self {
            scrubber: gate.key.get().cloned().map(Scrubber::new),
            gate,
            download: Some(download),
            whole: None,
            captured,
        }
    }

    /// A masked key can be told from other words only in the whole text.
    pub(crate) async fn read_as_error(&mut self, status: StatusCode) -> Result<(), Fault> {
        let limit = self.gate.allowance.read;
        let mut text = Vec::new();
        let read = async {
            while text.len() < MAX_ERROR
                && let Some(bytes) = poll_fn(|context| self.poll_scrubbed(context)).await
            {
                text.extend_from_slice(&bytes?);
            }
            Ok(())
        };
        match timeout(limit, read).await.map_err(|_| Fault::ReadTimeout(limit))? {
            // The status says enough without the rest.
            Ok(()) | Err(Fault::Broken(_)) => {}
            Err(fault) => return Err(fault),
        }
        if let Some(key) = self.gate.key.get() {
            scrub_masked(&mut text, status, key);
        }
        (self.download, self.whole) = (None, Some(Bytes::from(text)).filter(|text| !text.is_empty()));
        Ok(())
    }

    fn poll_scrubbed(&mut self, context: &mut Context<'_>) -> Poll<Option<Result<Bytes, Fault>>> {
        while let Some(download) = &mut self.download {
            let arrived = ready!(download.poll_joined(context)).transpose().and_then(|bytes| {
                self.gate.ledger().count_received(bytes.as_ref().map_or(0, Bytes::len), &self.gate.allowance)?;
                Ok(bytes)
            });
            if !matches!(arrived, Ok(Some(_))) {
                self.download = None;
            }
            let bytes = match (arrived?, &mut self.scrubber) {
                (Some(bytes), Some(scrubber)) => scrubber.push(bytes),
                (None, Some(scrubber)) => scrubber.finish(),
                (bytes, None) => bytes.unwrap_or_default(),
            };
            if !bytes.is_empty() {
                return Poll::Ready(Some(Ok(bytes)));
            }
        }
        Poll::Ready(self.whole.take().map(Ok))
    }
}

impl Body for VendorBody {
    type Data = Bytes;
    type Error = Fault;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Fault>>> {
        self.poll_scrubbed(context).map_err(|fault| self.gate.fail(fault)).map_ok(|bytes| {
            if let Some((capture, number)) = self.gate.capture.as_ref().zip(self.captured) {
                capture.update(number, |exchange| exchange.response_body.extend_from_slice(&bytes));
            }
            Frame::data(bytes)
        })
    }
}

impl Drop for VendorBody {
    fn drop(&mut self) {
        if let Some(download) = self.download.take() {
            self.gate.ledger().leave(download);
        }
    }
}
