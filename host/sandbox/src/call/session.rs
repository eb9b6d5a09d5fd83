//! What every call holds, and what can end it from outside.

use std::{future::poll_fn, pin::Pin, sync::Arc, task::Poll};

use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::sync::OwnedSemaphorePermit;
use tolmach_core::{Attempt, CallOptions, Error, ErrorCode, JobKind, Result, SandboxReport, Usage};
use tolmach_policy::{Budget, CallPhase, Secret};
use tracing::Span;
use wasmtime::component::Instance;

use super::clock::Clock;
use crate::{
    egress::{Allowance, Gate},
    instance::{self, Guest},
    provider::Setup,
};

pub struct Session<'a> {
    pub setup: &'a Setup,
    pub model: Option<String>,
    pub gate: Arc<Gate>,
    pub clock: Clock,
    pub budget: Budget,
    options: CallOptions,
}

/// An instance and the room that it takes. Fields drop in order, so the room is free only when the instance is gone.
pub struct Seat {
    pub guest: Guest,
    slots: [Option<OwnedSemaphorePermit>; 2],
}

impl<'a> Session<'a> {
    pub fn open(
        setup: &'a Setup,
        job: JobKind,
        model: Option<String>,
        budget: Budget,
        options: CallOptions,
    ) -> (Self, Seat) {
        let Budget { requests, request_bytes, response_bytes, .. } = budget;
        let allowance =
            Allowance { requests, request_bytes, response_bytes, connect: setup.waits.connect, read: setup.waits.read };
        let gate = Gate::new(setup.network.clone(), setup.grant.clone(), job, allowance, options.capture.clone());
        let clock = Clock::start(setup.waits, CallPhase::first(job));
        let seat = Seat { guest: Guest::new(&setup.adapter, budget, Some(gate.clone())), slots: [None, None] };
        (Self { setup, model, gate, clock, budget, options }, seat)
    }

    /// Waits for a slot, fetches the key and starts the instance.
    pub async fn begin(&self, seat: &mut Seat) -> Result<(Instance, Option<Secret>)> {
        let Setup { adapter, settings, slots, .. } = self.setup;
        seat.slots = [slots.clone().acquire_owned().await.ok(), adapter.enter_pool().await];
        let key = match &settings.key {
            Some(source) => Some(source.key().await?),
            None => None,
        };
        if let Some(key) = &key {
            self.gate.set_key(key.clone());
        }
        seat.guest.grant(&settings.files);
        Ok((seat.guest.instantiate(adapter).await?, key))
    }

    /// Waits for whatever ends the call from outside.
    pub async fn interruption(&self) -> Error {
        tokio::select! {
            biased;
            fault = self.gate.condemned() => fault.into(),
            error = self.options.interrupted() => error,
            error = self.clock.expired(&self.gate) => error,
        }
    }

    /// Ends the call: closes its connections, frees its slot, and lets the host's own knowledge overrule the adapter.
    pub fn close<T>(&self, seat: Seat, outcome: Result<T>, usage: Usage) -> Result<(T, Attempt)> {
        let verdict = self.gate.verdict().map(Error::from);
        self.gate.close(outcome.is_ok() && verdict.is_none());
        let report = SandboxReport {
            requests: self.gate.requests(),
            denials: verdict
                .iter()
                .filter(|error| error.code == ErrorCode::Denied)
                .map(|error| error.message.clone())
                .collect(),
            ..seat.guest.into_report()
        };
        let outcome = verdict.map_or(outcome, Err);
        let code = outcome.as_ref().err().map(|error| error.code);
        // Messages stay out of the log, since an adapter can put a prompt in one.
        let (fuel, peak_memory, requests, denials) =
            (report.fuel, report.peak_memory, report.requests, report.denials.len());
        tracing::debug!(code = code.map(ErrorCode::as_str), fuel, peak_memory, requests, denials, "the call ended");
        if denials > 0 {
            tracing::warn!(provider = self.setup.terms.profile.name, "an adapter tried something outside its grant");
        }

        let prices = self.setup.terms.profile.facts(self.model.as_deref()).and_then(|facts| facts.prices);
        let attempt = Attempt {
            provider: self.setup.terms.profile.name.clone(),
            model: self.model.clone(),
            code,
            message: outcome.as_ref().err().map(|error| error.message.clone()),
            elapsed: self.clock.started.elapsed(),
            usage,
            cost_usd: usage.cost_usd.or_else(|| prices?.cost(&usage)),
            sandbox: Some(report),
        };
        match outcome {
            Ok(value) => Ok((value, attempt)),
            Err(mut error) => {
                error.attempts = vec![attempt];
                Err(error)
            }
        }
    }
}

pub fn span(setup: &Setup, job: JobKind) -> Span {
    tracing::debug_span!("call", provider = setup.terms.profile.name, job = job.as_str())
}

/// Runs an adapter's work until it ends or is interrupted.
///
/// An `async fn` would hold a second copy of both for as long as a stream is open.
pub fn supervise<T>(
    mut work: Pin<&mut impl Future<Output = Result<T>>>,
    interruption: impl Future<Output = Error>,
) -> impl Future<Output = Result<T>> {
    // The set polls its one future only when that was woken, and not again for each token.
    let mut interruption = FuturesUnordered::from_iter([interruption]);
    poll_fn(move |context| {
        if let Poll::Ready(Some(error)) = interruption.poll_next_unpin(context) {
            return Poll::Ready(Err(error));
        }
        instance::resumed();
        work.as_mut().poll(context)
    })
}
