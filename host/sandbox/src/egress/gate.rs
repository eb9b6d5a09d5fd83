//! One call's way out.

use std::{
    future::poll_fn,
    pin::pin,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
    task::Poll,
    time::Duration,
};

use bytes::Buf;
use http::{HeaderMap, HeaderValue, Method, Response, header, request::Parts};
use http_body::Body;
use http_body_util::BodyExt;
use tokio::time::Instant;
use tolmach_core::{Capture, Error, Exchange, JobKind};
use tolmach_policy::{Auth, Grant, Permit, Secret, is_encoded, scrub_headers};

use crate::egress::{Fault, Network, VendorBody, hints::Hints, ledger::Ledger, network::Outgoing, upload::Upload};

const USER_AGENT: HeaderValue = HeaderValue::from_static(concat!("tolmach/", env!("CARGO_PKG_VERSION")));

/// How much one call may send, receive and wait.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    /// The number of requests.
    pub requests: u32,
    /// The bytes of all request bodies.
    pub request_bytes: u64,
    /// The bytes of all response bodies.
    pub response_bytes: u64,
    /// For each connection: the look-up, the proxy and the TLS handshake.
    pub connect: Duration,
    /// For each error body.
    pub read: Duration,
}

/// One call's way out. A request can be sent only as a [`Cleared`], which only [`check`](Self::check) makes.
pub struct Gate {
    network: Network,
    grant: Arc<Grant>,
    job: JobKind,
    pub(crate) key: OnceLock<Secret>,
    pub(crate) allowance: Allowance,
    pub(crate) capture: Option<Capture>,
    ledger: Mutex<Ledger>,
}

/// The head of a request that the grant allows.
#[derive(Debug)]
pub struct Cleared {
    permit: Permit,
    method: Method,
    headers: HeaderMap,
}

impl Gate {
    /// Opens the way for one call.
    pub fn new(
        network: Network,
        grant: Arc<Grant>,
        job: JobKind,
        allowance: Allowance,
        capture: Option<Capture>,
    ) -> Arc<Self> {
        Arc::new(Self { network, grant, job, key: OnceLock::new(), allowance, capture, ledger: Mutex::default() })
    }

    /// Gives it the key for this call, before the adapter runs. Only the first counts.
    pub fn set_key(&self, key: Secret) {
        self.key.get_or_init(|| key);
    }

    /// Decides on a request, before anything is looked up or dialled. A refusal becomes the call's verdict.
    pub fn check(&self, mut head: Parts) -> Result<Cleared, Fault> {
        let permit = self
            .grant
            .check(self.job, &mut head, self.key.get().is_some())
            .map_err(|denial| self.fail(denial.into()))?;
        Ok(Cleared { permit, method: head.method, headers: head.headers })
    }

    /// Sends a request once its body is complete, so that the vendor never gets part of one.
    pub async fn send(self: Arc<Self>, request: Cleared, body: impl Body) -> Result<Response<VendorBody>, Fault> {
        let sent = async {
            let body = self.collect(body).await?;
            self.exchange(request, body).await
        };
        sent.await.map_err(|fault| self.fail(fault))
    }

    /// Sends a request with no body after the call has ended, and waits for the vendor to take it.
    pub async fn send_after_close(self: Arc<Self>, request: Cleared) -> Result<(), Fault> {
        self.exchange(request, Upload::default()).await.map(drop)
    }

    /// Ends the call: nothing more of the adapter's is sent. After a complete answer, the rest of a body is read
    /// briefly in the background, which saves its connection for the next call.
    pub fn close(&self, complete: bool) {
        let mut ledger = self.ledger();
        (ledger.closed, ledger.complete) = (true, ledger.complete || complete);
        if let Some(download) = ledger.leftover.take() {
            ledger.leave(download);
        }
    }

    /// Why the call must end, whatever the adapter says.
    pub fn verdict(&self) -> Option<Fault> {
        self.ledger().verdict.clone()
    }

    /// Waits for a [`verdict`](Self::verdict).
    pub async fn condemned(&self) -> Fault {
        poll_fn(|context| {
            let mut ledger = self.ledger();
            ledger.awaiting_verdict = Some(context.waker().clone());
            ledger.verdict.clone().map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    /// How many requests the adapter has made.
    pub fn requests(&self) -> u32 {
        self.ledger().requests
    }

    /// How many bytes of bodies the vendor has sent, unless there is a [`verdict`](Self::verdict).
    pub fn received_bytes(&self) -> Result<u64, Fault> {
        let ledger = self.ledger();
        ledger.verdict.clone().map_or(Ok(ledger.received_bytes), Err)
    }

    /// When the vendor last sent anything.
    pub fn last_heard(&self) -> Option<Instant> {
        self.ledger().last_heard
    }

    /// Adds to an adapter's error what the host knows better.
    pub fn explain(&self, error: &mut Error) {
        let ledger = self.ledger();
        if let Some(setback) = &ledger.setback {
            setback.explain(error);
        }
        if let Some(hints) = &ledger.hints {
            hints.fill(error);
        }
    }

    pub(crate) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn fail(&self, fault: Fault) -> Fault {
        self.ledger().record(&fault);
        fault
    }

    async fn collect(&self, body: impl Body) -> Result<Upload, Fault> {
        self.ledger().count_request(&self.allowance)?;
        let mut body = pin!(body);
        let mut whole = Upload::default();
        while let Some(frame) = body.frame().await {
            let Ok(mut data) = frame.map_err(|_| Fault::Abandoned)?.into_data() else { continue };
            self.ledger().count_sent(data.remaining(), &self.allowance)?;
            whole.push(data.copy_to_bytes(data.remaining()));
        }
        // Tearing down an instance reads as a clean end of its bodies.
        let ledger = self.ledger();
        if ledger.closed || ledger.verdict.is_some() { Err(Fault::Abandoned) } else { Ok(whole) }
    }

    async fn exchange(self: &Arc<Self>, request: Cleared, body: Upload) -> Result<Response<VendorBody>, Fault> {
        let Cleared { mut permit, method, mut headers } = request;
        let captured = self.capture.as_ref().map(|capture| {
            capture.begin(Exchange {
                method: method.to_string(),
                url: format!("{}{}", permit.origin, permit.target),
                request_headers: listed(&headers),
                request_body: body.pieces().concat(),
                ..Exchange::default()
            })
        });

        headers.entry(header::USER_AGENT).or_insert(USER_AGENT);
        headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        match (self.key.get().filter(|_| permit.keyed), self.grant.auth()) {
            #[cfg(not(feature = "sigv4"))]
            (Some(_), Auth::SigV4(_)) => return Err(Fault::Signing("this build lacks the Cargo feature `sigv4`")),
            #[cfg(feature = "sigv4")]
            (Some(key), Auth::SigV4(scope)) => super::sign::sign_v4(scope, key, &method, &permit, &mut headers, &body)?,
            (Some(key), auth) => auth.apply(key, &mut permit.target, &mut headers),
            (None, _) => {}
        }
        let outgoing = Outgoing { permit, method, headers, body };
        let (mut head, download) = self.network.send(outgoing, self.allowance.connect).await?.into_parts();

        if is_encoded(&head.headers) {
            return Err(Fault::Encoded);
        }
        scrub_headers(&mut head.headers, head.status, self.key.get());
        if !head.headers.contains_key(header::CONTENT_LENGTH) {
            detach(&mut head.headers);
        }
        self.ledger().hints = Some(Hints::read(head.status, &head.headers));
        if let Some((capture, number)) = self.capture.as_ref().zip(captured) {
            capture.update(number, |exchange| {
                (exchange.status, exchange.response_headers) = (Some(head.status.as_u16()), listed(&head.headers));
            });
        }
        let mut body = VendorBody::new(self.clone(), download, captured);
        if !head.status.is_success() {
            body.read_as_error(head.status).await?;
        }
        Ok(Response::from_parts(head, body))
    }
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
