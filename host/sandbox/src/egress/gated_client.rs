//! One call's HTTP client.

use std::{
    future::poll_fn,
    pin::pin,
    sync::{Arc, Mutex, PoisonError},
    task::{Poll, Waker},
    time::SystemTime,
};

use bytes::Buf;
use http::{HeaderMap, HeaderValue, Response, header, request::Parts};
use http_body::Body;
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout};
use tolmach_core::{Capture, Error, Exchange, Reservation};
use tolmach_policy::{Cleared, Fault, Gate, Outgoing, Secret, Waits};

use super::{
    body::VendorBody,
    network::{Download, Network, Unanswered, Upload, UploadBuilder},
    tokens::{Tokens, is_refused},
};

pub(super) const USER_AGENT: HeaderValue = HeaderValue::from_static(concat!("tolmach/", env!("CARGO_PKG_VERSION")));

/// Does the I/O for one call's [`Gate`]. A request can be sent only as a [`Cleared`], which only the gate makes.
pub struct GatedClient {
    network: Network,
    waits: Waits,
    tokens: Option<Arc<Tokens>>,
    pub(super) capture: Option<Capture>,
    state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    pub gate: Gate,
    pub last_heard: Option<Instant>,
    awaiting_verdict: Option<Waker>,
    /// Set if the call has ended with a whole answer.
    complete: bool,
    /// A body that the adapter left unread, whose connection may yet be saved.
    unread: Option<Box<Download>>,
    unanswered: Option<Unanswered>,
}

impl State {
    /// Keeps an unfinished body until it is known how the call ends.
    pub fn keep_unread(&mut self, download: Box<Download>) {
        if self.complete {
            download.drain();
        } else if self.gate.is_open() {
            self.unread = Some(download);
        }
    }
}

impl GatedClient {
    /// A client for a gate that is open.
    pub fn new(network: Network, gate: Gate, waits: Waits, capture: Option<Capture>) -> Arc<Self> {
        Self::with_tokens(network, gate, waits, capture, None)
    }

    /// The same for a provider that may send tokens in place of its key.
    pub(crate) fn with_tokens(
        network: Network,
        mut gate: Gate,
        waits: Waits,
        capture: Option<Capture>,
        tokens: Option<Arc<Tokens>>,
    ) -> Arc<Self> {
        if tokens.is_some() {
            gate.expect_token();
        }
        Arc::new(Self { network, waits, tokens, capture, state: Mutex::new(State { gate, ..State::default() }) })
    }

    /// Decides on a request, before anything is looked up or dialled.
    pub fn check(&self, head: Parts) -> Result<Cleared, Fault> {
        self.with_state(|state| {
            state.unread = None;
            state.gate.check(head)
        })
    }

    /// Sends a request once its body is complete.
    pub async fn send(self: Arc<Self>, request: Cleared, body: impl Body) -> Result<Response<VendorBody>, Fault> {
        self.send_reserving(request, body, None).await
    }

    /// The same, with the body counted in `memory` until the vendor has it.
    pub(crate) async fn send_reserving(
        self: Arc<Self>,
        request: Cleared,
        body: impl Body,
        memory: Option<Reservation>,
    ) -> Result<Response<VendorBody>, Fault> {
        let body = self.collect(body, memory).await?;
        self.exchange(request, body).await
    }

    /// Ends the call: nothing more of the adapter's is sent. After a complete answer, the rest of a body is read
    /// briefly in the background, which saves its connection for the next call.
    pub fn close(&self, complete: bool) {
        self.with_state(|state| {
            state.gate.close();
            state.complete |= complete;
            if let Some(download) = state.unread.take() {
                state.keep_unread(download);
            }
        });
    }

    /// Takes a step under the lock, and wakes the call if that has given it a verdict.
    pub(super) fn with_state<T>(&self, step: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let result = step(&mut state);
        if state.gate.verdict().is_some()
            && let Some(waker) = state.awaiting_verdict.take()
        {
            waker.wake();
        }
        result
    }

    pub(crate) fn with_gate<T>(&self, step: impl FnOnce(&mut Gate) -> T) -> T {
        self.with_state(|state| step(&mut state.gate))
    }

    /// Sends a request with no body after the call has ended, and says whether the vendor took it.
    pub(crate) async fn send_deferred(self: &Arc<Self>, request: Cleared) -> bool {
        self.exchange(request, Upload::default()).await.is_ok()
    }

    pub(crate) async fn wait_for_verdict(&self) -> Error {
        poll_fn(|context| {
            self.with_state(|state| {
                if let Some(verdict) = state.gate.verdict() {
                    return Poll::Ready(verdict.clone());
                }
                state.awaiting_verdict = Some(context.waker().clone());
                Poll::Pending
            })
        })
        .await
    }

    /// How many bytes of bodies the vendor has sent, unless there is a verdict.
    pub(crate) fn received_bytes(&self) -> Result<u64, Error> {
        self.with_gate(|gate| gate.verdict().cloned().map_or(Ok(gate.received_bytes()), Err))
    }

    /// Whether a pooled connection that died is the likely reason why the call got no response.
    pub(crate) fn blames_connection(&self) -> bool {
        self.with_state(|state| state.unanswered.take()).is_some_and(Unanswered::blames_connection)
    }

    pub(crate) fn last_heard(&self) -> Option<Instant> {
        self.with_state(|state| state.last_heard)
    }

    fn fail(&self, fault: Fault) -> Fault {
        self.with_gate(|gate| gate.fail(fault))
    }

    async fn collect(&self, body: impl Body, memory: Option<Reservation>) -> Result<Upload, Fault> {
        let mut body = pin!(body);
        let mut whole = UploadBuilder::new(memory);
        while let Some(frame) = body.frame().await {
            let Ok(mut data) = frame.map_err(|_| self.fail(Fault::Abandoned))?.into_data() else { continue };
            self.with_gate(|gate| gate.count_sent(data.remaining()))?;
            if let Err(overloaded) = whole.push(data.copy_to_bytes(data.remaining())) {
                self.with_gate(|gate| gate.abort(overloaded));
                return Err(Fault::Abandoned);
            }
        }
        Ok(whole.finish())
    }

    async fn exchange(self: &Arc<Self>, request: Cleared, body: Upload) -> Result<Response<VendorBody>, Fault> {
        match &self.tokens {
            // Boxed, so that it takes no room in the future of a request that has a plain key.
            Some(tokens) => Box::pin(self.exchange_with_token(tokens, request, body)).await,
            None => self.attempt(request, body).await,
        }
    }

    /// A request whose token is refused is sent once more, with a new one. The adapter sees only the last response.
    async fn exchange_with_token(
        self: &Arc<Self>,
        tokens: &Arc<Tokens>,
        request: Cleared,
        body: Upload,
    ) -> Result<Response<VendorBody>, Fault> {
        if !request.head().permit.keyed {
            if let Some(token) = tokens.held() {
                self.with_gate(|gate| gate.hide(&token));
            }
            return self.attempt(request, body).await;
        }
        let token = self.take_token(tokens).await?;
        let response = self.attempt(request.clone(), body.clone()).await?;
        if !is_refused(&response) || !tokens.discard(&token) {
            return Ok(response);
        }
        self.take_token(tokens).await?;
        self.attempt(request, body).await
    }

    /// A failure is the call's verdict, so the caller learns why and the adapter doesn't.
    async fn take_token(&self, tokens: &Arc<Tokens>) -> Result<Secret, Fault> {
        let key = self.with_gate(|gate| gate.key().cloned());
        let token = tokens.get(key).await.map_err(|error| {
            self.with_gate(|gate| gate.abort(error));
            Fault::Abandoned
        })?;
        self.with_gate(|gate| gate.set_token(token.clone()));
        Ok(token)
    }

    async fn attempt(self: &Arc<Self>, request: Cleared, body: Upload) -> Result<Response<VendorBody>, Fault> {
        // Recorded before the key is added.
        let record = self.capture.as_ref().map(|_| record(request.head(), &body));
        let mut outgoing = self.with_gate(|gate| gate.release(request))?;
        let captured = self.capture.as_ref().zip(record).map(|(capture, record)| capture.begin(*record));

        outgoing.headers.entry(header::USER_AGENT).or_insert(USER_AGENT);
        #[cfg(feature = "sigv4")]
        tolmach_policy::sign_v4(&mut outgoing, body.pieces(), SystemTime::now()).map_err(|fault| self.fail(fault))?;
        let note = |unanswered| self.with_state(|state| state.unanswered = unanswered);
        let response = self.network.send(outgoing, body, self.waits.connect, note).await;
        let (mut head, download) = response.map_err(|fault| self.fail(fault))?.into_parts();

        let filter = self.with_gate(|gate| gate.receive_head(head.status, &mut head.headers, SystemTime::now()))?;
        if !head.headers.contains_key(header::CONTENT_LENGTH) {
            detach(&mut head.headers);
        }
        if let Some((capture, number)) = self.capture.as_ref().zip(captured) {
            capture.update(number, |exchange| {
                exchange.status = Some(head.status.as_u16());
                exchange.response_headers = listed(&head.headers);
            });
        }
        let is_error = filter.is_error();
        let mut body = VendorBody::new(self.clone(), download, filter, captured);
        if is_error {
            let limit = self.waits.read;
            timeout(limit, body.prefetch()).await.map_err(|_| self.fail(Fault::ReadTimeout(limit)))??;
        }
        Ok(Response::from_parts(head, body))
    }
}

/// Boxed, so that it takes no room in the future of a request that is not captured.
fn record(head: &Outgoing, body: &Upload) -> Box<Exchange> {
    Box::new(Exchange {
        method: head.method.to_string(),
        url: format!("{}{}", head.permit.origin, head.permit.target),
        request_headers: listed(&head.headers),
        request_body: body.pieces().concat(),
        ..Exchange::default()
    })
}

/// Copies the values out of the connection's buffer, which they would otherwise keep for as long as a stream lasts.
fn detach(headers: &mut HeaderMap) {
    for value in headers.values_mut() {
        if let Ok(copy) = HeaderValue::from_bytes(value.as_bytes()) {
            *value = copy;
        }
    }
}

fn listed(headers: &HeaderMap) -> Vec<(String, String)> {
    headers.iter().map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into())).collect()
}
