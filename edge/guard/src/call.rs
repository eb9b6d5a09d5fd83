//! One call's gate and clock, and the exchanges that the transport holds for it.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    mem,
    sync::atomic::{AtomicU32, Ordering},
    time::{Duration, Instant},
};

use http::request::Parts;
use tolmach_core::{Error, ErrorCode, JobKind};
use tolmach_policy::{Budget, CallPhase, Cleared, Deadline, Fault, Gate, Limits, Outgoing, Timeouts, Waits};

#[cfg(feature = "sigv4")]
use crate::signing::signed;
use crate::{bindings::tolmach::edge::transport, meter::Usage};

/// How often an adapter may still wait or send after the verdict. An honest one returns at its first error.
const MAX_CALLS_AFTER_VERDICT: u32 = 64;

/// Numbers are never used twice, even where a runtime keeps an instance for another call.
static NEXT_EXCHANGE: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static CALL: RefCell<Call> = RefCell::default();
}

/// Takes a step of the current call, and closes its exchanges if that has given it a verdict.
pub fn with<T>(step: impl FnOnce(&mut Call) -> T) -> T {
    CALL.with_borrow_mut(|call| {
        let result = step(call);
        if let Some(verdict) = call.gate.verdict()
            && !mem::replace(&mut call.is_verdict_reported, true)
        {
            transport::report_verdict(verdict.code.as_str(), &verdict.message);
            call.close_all();
        }
        result
    })
}

/// Ends the current call, and puts another in its place.
pub fn replace(next: Call) {
    CALL.replace(next).close_all();
}

/// Ends the call with an error, unless it has its verdict. A trap is the only way out of an adapter that won't return.
pub fn stop(error: Error) -> ! {
    CALL.with_borrow_mut(|call| call.stop(error))
}

pub struct Call {
    pub gate: Gate,
    pub waits: Waits,
    pub budget: Budget,
    pub usage: Usage,
    pub open: BTreeSet<u32>,
    started: Instant,
    phase: CallPhase,
    // These three count from `started`.
    since: Duration,
    heard: Duration,
    paused: Duration,
    is_verdict_reported: bool,
    calls_after_verdict: u32,
}

/// Between calls there is no grant and no key.
impl Default for Call {
    fn default() -> Self {
        Self::new(Gate::default(), Timeouts::default(), Limits::default().budget(JobKind::Models, 0, 0))
    }
}

impl Call {
    pub fn new(gate: Gate, timeouts: Timeouts, budget: Budget) -> Self {
        Self {
            gate,
            waits: timeouts.waits(),
            budget,
            usage: Usage::default(),
            open: BTreeSet::new(),
            started: Instant::now(),
            phase: CallPhase::Reply,
            since: Duration::ZERO,
            heard: Duration::ZERO,
            paused: Duration::ZERO,
            is_verdict_reported: false,
            calls_after_verdict: 0,
        }
    }

    pub fn check(&mut self, head: Parts) -> Result<Cleared, Fault> {
        self.enforce_deadline();
        let request = self.gate.check(head)?;
        request.head().permit.check_without_lookup().map_err(|denial| self.gate.fail(denial.into()))?;
        Ok(request)
    }

    /// Sends a request whose body is complete, and gives the exchange's number.
    pub fn send(&mut self, request: Cleared, body: Vec<u8>) -> Result<u32, Fault> {
        self.enforce_deadline();
        let request = self.gate.release(request)?;
        let Outgoing { permit, method, headers, .. } = signed(request, &body).map_err(|fault| self.gate.fail(fault))?;
        let request = transport::Request {
            method: method.as_str().into(),
            secure: permit.origin.is_secure(),
            authority: permit.origin.authority().as_str().into(),
            target: permit.target,
            headers: headers.iter().map(|(name, value)| (name.as_str().into(), value.as_bytes().into())).collect(),
            body,
            connect_ms: milliseconds(self.waits.connect),
            total_ms: milliseconds(self.waits.total.saturating_sub(self.started.elapsed())),
        };
        let exchange = NEXT_EXCHANGE.fetch_add(1, Ordering::Relaxed);
        self.open.insert(exchange);
        transport::send(exchange, &request);
        Ok(exchange)
    }

    pub fn close(&mut self, exchange: u32) {
        if self.open.remove(&exchange) {
            transport::close(exchange);
        }
    }

    fn close_all(&mut self) {
        mem::take(&mut self.open).into_iter().for_each(transport::close);
    }

    pub fn heard_from_vendor(&mut self) {
        self.heard = self.started.elapsed();
    }

    /// How long the adapter may still wait. Once that is nothing, the call has its verdict.
    pub fn time_left(&mut self) -> Duration {
        let deadline = Deadline::next(self.waits, self.phase, self.since, self.heard);
        let left = deadline.at.saturating_sub(self.started.elapsed());
        if left.is_zero() {
            self.gate.abort(deadline.error());
        }
        left
    }

    /// Gives a call that is past its deadline its verdict, and stops an adapter that keeps going after any verdict.
    pub fn enforce_deadline(&mut self) {
        self.enforce_deadline_after(1);
    }

    /// The same, after work that counts as this many calls.
    pub fn enforce_deadline_after(&mut self, calls: u32) {
        self.time_left();
        let Some(verdict) = self.gate.verdict() else { return };
        self.calls_after_verdict += calls;
        if self.calls_after_verdict > MAX_CALLS_AFTER_VERDICT {
            self.stop(verdict.clone());
        }
    }

    pub fn stop(&mut self, error: Error) -> ! {
        self.close_all();
        let verdict = self.gate.verdict().unwrap_or(&error);
        transport::report_abort(verdict.code.as_str(), &verdict.message);
        std::process::abort()
    }

    /// Gives the thread to the runtime, until one of these exchanges may have an arrival or the time has passed.
    pub fn wait(&mut self, exchanges: &[u32], time: Duration) {
        if !transport::wait(exchanges, milliseconds(time)) {
            self.gate.abort(Error::new(ErrorCode::Cancelled, "the caller has gone"));
        }
        self.usage.note_wait();
    }

    pub fn pause(&mut self) -> Option<&Error> {
        self.paused = self.started.elapsed();
        if self.paused >= self.waits.total {
            self.time_left();
        }
        self.gate.verdict()
    }

    pub fn resume(&mut self, phase: Option<CallPhase>) {
        let now = self.started.elapsed();
        if let Some(phase) = phase {
            self.phase = phase;
            self.since = now;
            self.heard = now;
        } else {
            let pause = now.saturating_sub(self.paused);
            self.since += pause;
            self.heard += pause;
        }
    }
}

#[cfg(not(feature = "sigv4"))]
fn signed(request: Outgoing, _: &[u8]) -> Result<Outgoing, Fault> {
    match request.signing {
        Some(_) => Err(Fault::Signing("this build was not made for SigV4")),
        None => Ok(request),
    }
}

/// Rounded up, so that a wait never ends early.
pub fn milliseconds(time: Duration) -> u64 {
    time.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(u64::MAX)
}
