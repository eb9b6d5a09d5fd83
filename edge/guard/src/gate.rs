//! One call's grant, key, allowance and clock.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    time::{Duration, Instant},
};

use http::request::Parts;
use tolmach_core::{Error, ErrorCode, JobKind};
use tolmach_policy::{CallPhase, Deadline, Denial, Grant, Permit, Reach, Secret, Timeouts, Waits};

use crate::{
    bindings::{exports::tolmach::edge::control::Allowance, tolmach::edge::transport},
    fault::Fault,
    hints::Hints,
};

/// How often an adapter may still wait or send after the verdict. An honest one returns at its first error.
const GRACE: u32 = 64;

thread_local! {
    static GATE: RefCell<Gate> = RefCell::default();
}

/// Uses the gate of the current call. Between calls it has no grant.
pub fn with<T>(work: impl FnOnce(&mut Gate) -> T) -> T {
    GATE.with_borrow_mut(work)
}

pub fn replace(gate: impl Into<Option<Gate>>) {
    let ended = GATE.replace(gate.into().unwrap_or_default());
    ended.open.into_iter().for_each(transport::close);
}

pub struct Gate {
    grant: Option<Grant>,
    pub key: Option<Secret>,
    pub waits: Waits,
    job: Option<JobKind>,
    allowance: Allowance,
    requests: u32,
    sent: u64,
    received: u64,
    /// The exchanges that the transport holds.
    pub open: BTreeSet<u32>,
    started: Instant,
    phase: CallPhase,
    // These three count from `started`.
    since: Duration,
    heard: Duration,
    paused: Duration,
    /// Of the latest response.
    pub hints: Option<Hints>,
    /// Why the latest exchange failed, if the adapter may go on.
    setback: Option<Fault>,
    verdict: Option<Error>,
    calls_since_verdict: u32,
}

impl Default for Gate {
    fn default() -> Self {
        Self {
            grant: None,
            key: None,
            waits: Timeouts::default().waits(),
            job: None,
            allowance: Allowance { requests: 0, request_bytes: 0, response_bytes: 0 },
            requests: 0,
            sent: 0,
            received: 0,
            open: BTreeSet::new(),
            started: Instant::now(),
            phase: CallPhase::Reply,
            since: Duration::ZERO,
            heard: Duration::ZERO,
            paused: Duration::ZERO,
            hints: None,
            setback: None,
            verdict: None,
            calls_since_verdict: 0,
        }
    }
}

impl Gate {
    pub fn new(grant: Grant, key: Option<Secret>, waits: Waits) -> Self {
        Self { grant: Some(grant), key, waits, ..Self::default() }
    }

    pub fn begin(&mut self, job: Option<JobKind>, allowance: Allowance) {
        (self.job, self.allowance) = (job, allowance);
        self.resume(job.map(CallPhase::first));
    }

    /// Decides on a request. A refusal becomes the call's verdict; outside a job there is no network.
    pub fn check(&mut self, head: &mut Parts) -> Option<Permit> {
        if self.is_over() {
            return None;
        }
        let checked = self.grant.as_ref()?.check(self.job?, head, self.key.is_some());
        let permit = checked.map_err(Fault::from).and_then(|permit| {
            check_reach(&permit)?;
            self.requests += 1;
            if self.requests > self.allowance.requests {
                return Err(Fault::TooManyRequests(self.allowance.requests));
            }
            Ok(permit)
        });
        (self.hints, self.setback) = (None, None);
        permit.map_err(|fault| self.fail(fault)).ok()
    }

    /// Sends a request that has been permitted, with the key, and gives the exchange's number.
    pub fn send(&mut self, mut permit: Permit, mut head: Parts, body: Vec<u8>) -> u32 {
        if let Some((key, grant)) = self.key.as_ref().zip(self.grant.as_ref()).filter(|_| permit.keyed) {
            grant.auth().apply(key, &mut permit.target, &mut head.headers);
        }
        let headers = head.headers.iter().map(|(name, value)| (name.as_str().into(), value.as_bytes().into()));
        let request = transport::Request {
            method: head.method.as_str().into(),
            secure: permit.origin.is_secure(),
            authority: permit.origin.authority().as_str().into(),
            target: permit.target,
            headers: headers.chain([("accept-encoding".into(), "identity".into())]).collect(),
            body,
            connect_ms: milliseconds(self.waits.connect),
            total_ms: milliseconds(self.waits.total.saturating_sub(self.started.elapsed())),
        };
        let exchange = next_number();
        self.open.insert(exchange);
        transport::send(exchange, &request);
        exchange
    }

    pub fn close(&mut self, exchange: u32) {
        if self.open.remove(&exchange) {
            transport::close(exchange);
        }
    }

    pub fn count_sent(&mut self, bytes: usize) -> Result<(), Fault> {
        self.sent += bytes as u64;
        let most = self.allowance.request_bytes;
        if self.sent > most { Err(self.fail(Fault::RequestTooLarge(most))) } else { Ok(()) }
    }

    pub fn count_received(&mut self, bytes: usize) -> Result<(), Fault> {
        (self.received, self.heard) = (self.received + bytes as u64, self.started.elapsed());
        let most = self.allowance.response_bytes;
        if self.received > most { Err(Fault::ResponseTooLarge(most)) } else { Ok(()) }
    }

    pub fn fail(&mut self, fault: Fault) -> Fault {
        if fault.is_fatal() {
            self.condemn(fault.clone().into());
        } else {
            self.setback = Some(fault.clone());
        }
        fault
    }

    /// Ends the call whatever the adapter says. The first reason stands.
    pub fn condemn(&mut self, error: Error) {
        self.verdict.get_or_insert(error);
        std::mem::take(&mut self.open).into_iter().for_each(transport::close);
    }

    /// How long the adapter may still wait. Once that is nothing, the call has its verdict.
    pub fn time_left(&mut self) -> Duration {
        let deadline = Deadline::next(self.waits, self.phase, self.since, self.heard);
        let left = deadline.at.saturating_sub(self.started.elapsed());
        if left.is_zero() {
            self.condemn(deadline.error());
        }
        left
    }

    /// Whether the call has its verdict. An adapter that keeps asking is stopped.
    pub fn is_over(&mut self) -> bool {
        self.time_left();
        let Some(verdict) = &self.verdict else { return false };
        self.calls_since_verdict += 1;
        if self.calls_since_verdict > GRACE {
            transport::last_words(verdict.code.as_str(), &verdict.message);
            std::process::abort();
        }
        true
    }

    pub fn pause(&mut self) -> Option<&Error> {
        self.paused = self.started.elapsed();
        if self.paused >= self.waits.total {
            self.time_left();
        }
        self.verdict.as_ref()
    }

    pub fn resume(&mut self, phase: Option<CallPhase>) {
        let now = self.started.elapsed();
        let away = now.saturating_sub(self.paused);
        (self.phase, self.since, self.heard) = match phase {
            Some(phase) => (phase, now, now),
            None => (self.phase, self.since + away, self.heard + away),
        };
    }

    pub fn explain(&self, error: &mut Error) {
        if let Some(setback) = &self.setback {
            setback.explain(error);
        }
        if let Some(hints) = &self.hints {
            hints.fill(error);
        }
    }
}

/// The runtime looks names up, so a rule about addresses can be kept only by refusing the names that need it.
fn check_reach(permit: &Permit) -> Result<(), Denial> {
    let host = permit.origin.host();
    match (host.parse(), permit.reach) {
        (Ok(address), reach) => reach.check(host, address),
        (Err(_), Reach::Any) => Ok(()),
        (Err(_), Reach::Private) if permit.origin.is_loopback() => Ok(()),
        (Err(_), Reach::Private) => Err(Denial::KeyInTheClear),
        (Err(_), Reach::Public) => Err(Denial::Unchecked(host.into())),
    }
}

/// Numbers are never used twice, even where a runtime keeps an instance for another call.
fn next_number() -> u32 {
    use std::sync::atomic::{AtomicU32, Ordering};
    static NEXT: AtomicU32 = AtomicU32::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub fn hung_up() -> Error {
    Error::new(ErrorCode::Cancelled, "the caller has gone")
}

/// Rounded up, so that a wait never ends early.
pub fn milliseconds(time: Duration) -> u64 {
    time.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(u64::MAX)
}
