//! The gate's state, and a method for each step.

use std::{mem, sync::Arc, time::SystemTime};

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, StatusCode, header, request::Parts};
use tolmach_core::{Error, ErrorCode, JobKind, RelayedHead};

use super::{body::BodyFilter, fault::Fault, hints::Hints, relayed, submission::Submission};
use crate::{
    events::printable,
    grant::{Auth, Grant, Permit, SigV4},
    secrets::{Secret, is_encoded, scrub_headers, scrub_masked},
    settings::Allowance,
};

/// One call's way out. Each request takes these steps:
///
/// 1. [`check`](Self::check) decides on its head, before anything is looked up or dialled.
/// 2. [`count_sent`](Self::count_sent) counts its body, which is gathered whole so that no vendor gets part of one.
/// 3. [`release`](Self::release) adds the key.
/// 4. [`receive_head`](Self::receive_head) and [`receive_body`](Self::receive_body) count and scrub the response.
///
/// A step records its own faults, and the driver reports the network's with [`fail`](Self::fail). A fatal one becomes
/// the call's [`verdict`](Self::verdict).
#[derive(Debug, Default)]
pub struct Gate {
    grant: Arc<Grant>,
    key: Option<Secret>,
    /// Whether the vendor gets a token in place of the key.
    expects_token: bool,
    token: Option<Secret>,
    /// All that is scrubbed: the key, tokens and fixed headers.
    hidden: Option<Secret>,
    /// Absent while the gate is closed.
    job: Option<JobKind>,
    allowance: Allowance,
    requests: u32,
    sent_bytes: u64,
    received_bytes: u64,
    /// Of the latest response.
    hints: Option<Hints>,
    /// Present in a call that is relayed.
    relayed_head: Option<RelayedHead>,
    /// Why the latest exchange failed, if the adapter may go on.
    transient_fault: Option<Fault>,
    submission: Submission,
    verdict: Option<Error>,
}

/// The head of a request that the grant allows. Only a [`Gate`]'s checks make one, and it doesn't hold the key yet.
#[derive(Clone)]
pub struct Cleared {
    head: Outgoing,
    deferred: bool,
}

/// The head of a request as it is to be sent. It has no `Debug` form, since its query may hold the key.
#[derive(Clone)]
#[non_exhaustive]
pub struct Outgoing {
    /// Where it goes.
    pub permit: Permit,
    /// Its method.
    pub method: Method,
    /// Its headers.
    pub headers: HeaderMap,
    /// The scope and key with which it must still be signed, since a signature needs a clock.
    pub signing: Option<(SigV4, Secret)>,
}

impl Outgoing {
    /// A request that needs no signature.
    pub fn new(permit: Permit, method: Method, headers: HeaderMap) -> Self {
        Self { permit, method, headers, signing: None }
    }
}

impl Cleared {
    /// The request so far.
    pub fn head(&self) -> &Outgoing {
        &self.head
    }
}

impl Gate {
    /// A gate that is closed.
    pub fn new(grant: Arc<Grant>) -> Self {
        Self { hidden: grant.fixed_headers().hidden().cloned(), grant, ..Self::default() }
    }

    /// Gives it the call's key, before the adapter runs.
    pub fn set_key(&mut self, key: Option<Secret>) {
        key.iter().for_each(|key| self.hide(key));
        self.key = key;
    }

    /// The call's key.
    pub fn key(&self) -> Option<&Secret> {
        self.key.as_ref()
    }

    /// Tells it that the driver will [bring a token](Self::set_token) for each request that gets the key.
    pub fn expect_token(&mut self) {
        self.expects_token = true;
    }

    /// Gives it what the next request carries in place of the key.
    pub fn set_token(&mut self, token: Secret) {
        self.hide(&token);
        self.token = Some(token);
        // They may be of the response that refused the last token.
        self.hints = None;
    }

    /// Scrubs one more secret from what the adapter sees.
    pub fn hide(&mut self, secret: &Secret) {
        self.hidden = Some(self.hidden.as_ref().map_or_else(|| secret.clone(), |hidden| secret.also_hiding(hidden)));
    }

    /// Opens the routes of a job.
    pub fn open(&mut self, job: JobKind, allowance: Allowance) {
        self.job = Some(job);
        self.allowance = allowance;
    }

    /// Keeps, from now on, the headers that a client of the vendor's own wire gets.
    pub fn relay(&mut self) {
        self.relayed_head = Some(RelayedHead::default());
    }

    /// Takes those of the latest response, if the call is relayed and they have not been taken.
    pub fn take_relayed_head(&mut self) -> Option<RelayedHead> {
        self.relayed_head.take()
    }

    /// Lets nothing more out, except deferred requests.
    pub fn close(&mut self) {
        self.job = None;
    }

    /// Whether requests can go out.
    pub fn is_open(&self) -> bool {
        self.job.is_some() && self.verdict.is_none()
    }

    /// Decides on a request, and counts it.
    pub fn check(&mut self, head: Parts) -> Result<Cleared, Fault> {
        let head = self.check_grant(head)?;
        if self.requests >= self.allowance.requests {
            return Err(self.fail(Fault::TooManyRequests(self.allowance.requests)));
        }
        self.requests += 1;
        self.hints = None;
        self.transient_fault = None;
        Ok(Cleared { head, deferred: false })
    }

    /// Decides on a request that the host may send after the call, to cancel its job at the vendor. It is not counted.
    pub fn check_deferred(&mut self, head: Parts) -> Result<Cleared, Fault> {
        Ok(Cleared { head: self.check_grant(head)?, deferred: true })
    }

    /// Counts a piece of a request's body.
    pub fn count_sent(&mut self, bytes: usize) -> Result<(), Fault> {
        self.sent_bytes += bytes as u64;
        if self.sent_bytes > self.allowance.request_bytes {
            return Err(self.fail(Fault::RequestTooLarge(self.allowance.request_bytes)));
        }
        Ok(())
    }

    /// Adds the key to a request whose body is complete.
    pub fn release(&mut self, request: Cleared) -> Result<Outgoing, Fault> {
        // Tearing down an instance reads as a clean end of its bodies.
        if !self.is_open() && !request.deferred {
            return Err(Fault::Abandoned);
        }
        let mut head = request.head;
        self.submission.send(&head.method);
        head.headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        if !head.permit.keyed {
            return Ok(head);
        }
        self.grant.fixed_headers().apply(&mut head.headers);
        // A key that is to be exchanged is for the token server alone.
        let key = self.key.as_ref().filter(|_| !matches!(self.grant.auth(), Auth::Token(_)));
        match (self.token.as_ref().or(key), self.grant.auth()) {
            (Some(key), Auth::SigV4(scope)) => head.signing = Some((scope.clone(), key.clone())),
            (Some(key), auth) => auth.apply(key, &mut head.permit.target, &mut head.headers),
            (None, _) => {}
        }
        Ok(head)
    }

    /// Scrubs a response's headers, and gives the filter for its body.
    pub fn receive_head(
        &mut self,
        status: StatusCode,
        headers: &mut HeaderMap,
        now: SystemTime,
    ) -> Result<BodyFilter, Fault> {
        self.submission.receive(status);
        if is_encoded(headers) {
            return Err(self.fail(Fault::Encoded));
        }
        scrub_headers(headers, status, self.hidden.as_ref());
        self.hints = Some(Hints::read(status, headers, now));
        if let Some(head) = &mut self.relayed_head {
            *head = relayed::head(headers);
        }
        Ok(BodyFilter::new(status, self.hidden.clone()))
    }

    /// Takes a body's next chunk, its end (`None`) or its failure. Gives what the adapter may see, which may be nothing.
    #[inline]
    pub fn receive_body(&mut self, body: &mut BodyFilter, next: Result<Option<Bytes>, Fault>) -> Result<Bytes, Fault> {
        let fault = match next {
            Ok(Some(chunk)) => {
                self.received_bytes += chunk.len() as u64;
                if self.received_bytes <= self.allowance.response_bytes {
                    return Ok(body.push(chunk));
                }
                Fault::ResponseTooLarge(self.allowance.response_bytes)
            }
            Ok(None) => return Ok(body.finish()),
            // The status says enough without the rest.
            Err(Fault::Broken(_)) if body.is_error() => return Ok(body.cut()),
            Err(fault) => fault,
        };
        body.cut();
        Err(self.fail(fault))
    }

    /// Records a fault, and gives it back fit to be shown.
    #[cold]
    pub fn fail(&mut self, mut fault: Fault) -> Fault {
        // Some runtimes quote the URL, which may hold the key.
        if let Fault::Connect { cause, .. } | Fault::Broken(cause) | Fault::Stale(cause) = &mut fault {
            let mut text = mem::take(cause).into_bytes();
            if let Some(key) = &self.hidden {
                scrub_masked(&mut text, StatusCode::BAD_GATEWAY, key);
            }
            *cause = printable(&String::from_utf8_lossy(&text));
        }
        self.submission.fail(&fault);
        match fault.code() {
            // An adapter may go on after these, as when it polls.
            ErrorCode::Timeout | ErrorCode::Unavailable => self.transient_fault = Some(fault.clone()),
            _ => self.abort(fault.clone().into()),
        }
        fault
    }

    /// Makes an error the call's verdict, unless it has one.
    pub fn abort(&mut self, error: Error) {
        self.verdict.get_or_insert(error);
    }

    /// Why the call must end, whatever the adapter says.
    pub fn verdict(&self) -> Option<&Error> {
        self.verdict.as_ref()
    }

    /// Adds to an adapter's error what the gate knows better.
    pub fn explain(&self, error: &mut Error) {
        // With these codes, the adapter's error says less about the same thing.
        if let Some(fault) = &self.transient_fault
            && matches!(error.code, ErrorCode::Unavailable | ErrorCode::Timeout | ErrorCode::BadResponse)
        {
            error.code = fault.code();
            error.message = fault.to_string();
            error.scope = fault.scope();
        }
        if let Some(hints) = &self.hints {
            hints.fill(error);
        }
    }

    /// Overwrites the call's key and tokens in text that is to be shown.
    pub fn scrub(&self, text: &mut [u8]) {
        if let Some(hidden) = &self.hidden {
            hidden.erase(text);
        }
    }

    /// Whether the vendor may have worked on the job of a call that has failed with this code.
    pub fn may_be_taken(&self, code: ErrorCode) -> bool {
        self.submission.may_be_taken(code, self.transient_fault.is_some())
    }

    /// Whether the latest exchange failed because its pooled connection had died.
    pub fn was_stale(&self) -> bool {
        matches!(self.transient_fault, Some(Fault::Stale(_)))
    }

    /// How many requests the adapter has made.
    pub fn requests(&self) -> u32 {
        self.requests
    }

    /// How many bytes of bodies it has written.
    pub fn sent_bytes(&self) -> u64 {
        self.sent_bytes
    }

    /// How many bytes of bodies the vendor has sent.
    pub fn received_bytes(&self) -> u64 {
        self.received_bytes
    }

    fn check_grant(&mut self, mut head: Parts) -> Result<Outgoing, Fault> {
        let job = self.job.filter(|_| self.is_open()).ok_or(Fault::Abandoned)?;
        match self.grant.check(job, &mut head, self.key.is_some() || self.expects_token) {
            Ok(permit) => Ok(Outgoing::new(permit, head.method, head.headers)),
            Err(denial) => Err(self.fail(denial.into())),
        }
    }
}
