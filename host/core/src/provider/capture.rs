//! Raw HTTP exchanges, kept for debugging.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Collects the HTTP exchanges of the calls that it is given to. Clones share one list.
///
/// They hold prompts and answers, but no keys.
#[derive(Clone, Debug, Default)]
pub struct Capture(Arc<Mutex<Vec<Exchange>>>);

/// One request as the adapter made it, and as much of its response as the adapter saw.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exchange {
    /// The request's method.
    pub method: String,
    /// The request's URL.
    pub url: String,
    /// The request's headers.
    pub request_headers: Vec<(String, String)>,
    /// The request's body.
    pub request_body: Vec<u8>,
    /// The response's status; absent if none came.
    pub status: Option<u16>,
    /// The response's headers.
    pub response_headers: Vec<(String, String)>,
    /// The response's body.
    pub response_body: Vec<u8>,
}

impl Capture {
    /// The exchanges so far, in the order in which they began.
    pub fn exchanges(&self) -> Vec<Exchange> {
        self.lock().clone()
    }

    /// Adds an exchange, and gives its number for [`update`](Self::update).
    pub fn begin(&self, exchange: Exchange) -> usize {
        let mut exchanges = self.lock();
        exchanges.push(exchange);
        exchanges.len() - 1
    }

    /// Adds to an exchange as its response arrives.
    pub fn update(&self, number: usize, change: impl FnOnce(&mut Exchange)) {
        if let Some(exchange) = self.lock().get_mut(number) {
            change(exchange);
        }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Exchange>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
