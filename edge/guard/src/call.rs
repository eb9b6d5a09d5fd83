//! One call's gate and clock, and the exchanges that the transport holds for it.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    mem,
    sync::atomic::{AtomicU32, Ordering},
    time::{Duration, Instant},
};

use http::request::Parts;
use tolmach_core::Error;
use tolmach_policy::{CallPhase, Cleared, Deadline, Fault, Gate, Outgoing, Timeouts, Waits};

use crate::bindings::tolmach::edge::transport;

/// How often an adapter may still wait or send after the verdict. An honest one returns at its first error.
const MAX_CALLS_AFTER_VERDICT: u32 = 64;

/// Numbers are never used twice, even where a runtime keeps an instance for another call.
static NEXT_EXCHANGE: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// Between calls it has no grant and no key.
    static CALL: RefCell<Call> = RefCell::new(Call::new(Gate::default(), Timeouts::default()));
}

/// Takes a step of the current call, and closes its exchanges if that has given it a verdict.
pub fn with<T>(step: impl FnOnce(&mut Call) -> T) -> T {
    CALL.with_borrow_mut(|call| {
        let result = step(call);
        if call.gate.verdict().is_some() {
            call.close_all();
        }
        result
    })
}

/// Ends the current call, and puts another in its place.
pub fn replace(gate: Gate, timeouts: Timeouts) {
    CALL.replace(Call::new(gate, timeouts)).close_all();
}

pub struct Call {
    pub gate: Gate,
    pub waits: Waits,
    pub open: BTreeSet<u32>,
    started: Instant,
    phase: CallPhase,
    // These three count from `started`.
    since: Duration,
    heard: Duration,
    paused: Duration,
    calls_after_verdict: u32,
}

impl Call {
    fn new(gate: Gate, timeouts: Timeouts) -> Self {
        Self {
            gate,
            waits: timeouts.waits(),
            open: BTreeSet::new(),
            started: Instant::now(),
            phase: CallPhase::Reply,
            since: Duration::ZERO,
            heard: Duration::ZERO,
            paused: Duration::ZERO,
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
        let Outgoing { permit, method, headers, .. } = self.gate.release(request)?;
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
        self.time_left();
        let Some(verdict) = self.gate.verdict() else { return };
        self.calls_after_verdict += 1;
        if self.calls_after_verdict > MAX_CALLS_AFTER_VERDICT {
            transport::report_abort(verdict.code.as_str(), &verdict.message);
            std::process::abort();
        }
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

/// Rounded up, so that a wait never ends early.
pub fn milliseconds(time: Duration) -> u64 {
    time.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(u64::MAX)
}
