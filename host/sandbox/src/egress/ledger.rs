//! What one call has sent and received.

use std::task::Waker;

use tokio::time::Instant;

use crate::egress::{Allowance, Fault, hints::Hints, network::Download};

#[derive(Default)]
pub struct Ledger {
    /// Set when the call ends. Nothing is sent after that.
    pub closed: bool,
    /// Set if it ends with a whole answer.
    pub complete: bool,
    pub requests: u32,
    sent_bytes: u64,
    pub received_bytes: u64,
    pub last_heard: Option<Instant>,
    /// Of the latest response.
    pub hints: Option<Hints>,
    /// Why the latest exchange failed, if the adapter may go on.
    pub setback: Option<Fault>,
    /// Why the call must end.
    pub verdict: Option<Fault>,
    pub awaiting_verdict: Option<Waker>,
    /// A body that the adapter left unread, whose connection may yet be saved.
    pub leftover: Option<Box<Download>>,
}

impl Ledger {
    pub fn count_request(&mut self, allowance: &Allowance) -> Result<(), Fault> {
        if self.requests >= allowance.requests {
            return Err(Fault::TooManyRequests(allowance.requests));
        }
        self.requests += 1;
        (self.hints, self.setback, self.leftover) = (None, None, None);
        Ok(())
    }

    pub fn count_sent(&mut self, bytes: usize, allowance: &Allowance) -> Result<(), Fault> {
        self.sent_bytes += bytes as u64;
        if self.sent_bytes > allowance.request_bytes {
            Err(Fault::RequestTooLarge(allowance.request_bytes))
        } else {
            Ok(())
        }
    }

    pub fn count_received(&mut self, bytes: usize, allowance: &Allowance) -> Result<(), Fault> {
        self.last_heard = Some(Instant::now());
        self.received_bytes += bytes as u64;
        if self.received_bytes > allowance.response_bytes {
            return Err(Fault::ResponseTooLarge(allowance.response_bytes));
        }
        Ok(())
    }

    /// Keeps an unfinished body until it is known how the call ends.
    pub fn leave(&mut self, download: Box<Download>) {
        if self.complete {
            download.drain();
        } else if !self.closed {
            self.leftover = Some(download);
        }
    }

    pub fn record(&mut self, fault: &Fault) {
        if !fault.is_fatal() {
            self.setback = Some(fault.clone());
        } else if self.verdict.is_none() {
            self.verdict = Some(fault.clone());
            if let Some(waker) = self.awaiting_verdict.take() {
                waker.wake();
            }
        }
    }
}
