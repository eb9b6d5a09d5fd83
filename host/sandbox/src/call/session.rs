//! What every call holds, and what can end it from outside.

use std::{future::poll_fn, pin::Pin, sync::Arc, task::Poll};

use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::sync::OwnedSemaphorePermit;
use tolmach_catalog::{end_of_life_warning, today};
use tolmach_core::{
    Attempt, CallOptions, Error, ErrorCode, JobKind, Reservation, Result, SandboxReport, Usage, Warning,
};
use tolmach_policy::{Budget, CallPhase, Gate, Secret, driver};
use tracing::Span;
use wasmtime::component::Instance;

use super::clock::Clock;
use crate::{
    Adapter,
    egress::GatedClient,
    instance::{self, Guest, Slot},
    provider::Setup,
};

pub struct Session<'a> {
    pub setup: &'a Setup,
    pub model: Option<String>,
    pub client: Arc<GatedClient>,
    pub clock: Clock,
    pub budget: Budget,
    options: CallOptions,
}

/// An instance, with its permits from the provider, the adapter and the pool. Fields drop in order: the instance first.
pub struct Worker {
    pub guest: Guest,
    /// For the host's copies of the input.
    pub input: Reservation,
    permits: [Option<OwnedSemaphorePermit>; 2],
    slot: Option<Slot>,
}

impl<'a> Session<'a> {
    pub fn open(
        setup: &'a Setup,
        job: JobKind,
        model: Option<String>,
        budget: Budget,
        options: CallOptions,
    ) -> (Self, Worker) {
        let mut gate = Gate::new(setup.grant.clone());
        gate.open(job, budget.allowance);
        let capture = options.capture.clone();
        let client = GatedClient::with_tokens(setup.network.clone(), gate, setup.waits, capture, setup.tokens.clone());
        let clock = Clock::start(setup.waits, CallPhase::first(job));
        let input = setup.adapter.reservation(options.memory.clone());
        let guest = Guest::new(&setup.adapter, budget, &input, Some(client.clone()), setup.settings.files.clone());
        (
            Self { setup, model, client, clock, budget, options },
            Worker { guest, input, permits: [None, None], slot: None },
        )
    }

    /// Reserves the input, waits for a slot, fetches the key and starts the instance.
    pub async fn begin(&self, worker: &mut Worker) -> Result<(Instance, Option<Secret>)> {
        let Setup { adapter, settings, slots, .. } = self.setup;
        worker.input.grow(self.budget.input_bytes)?;
        worker.permits = [slots.clone().acquire_owned().await.ok(), settings.shared_limits.slot().await];
        worker.slot = adapter.enter_pool().await;
        let key = settings.current_key().await?;
        self.client.with_gate(|gate| gate.set_key(key.clone()));
        Ok((worker.guest.instantiate(adapter, settings.uncounted_memory).await?, key))
    }

    /// The warning for a model that is past its end.
    pub fn end_of_life_warning(&self) -> Option<Warning> {
        let model = self.model.as_deref()?;
        let facts = self.setup.terms.profile.facts(Some(model))?;
        end_of_life_warning(model, &facts, today)
    }

    /// Waits for whatever ends the call from outside.
    pub async fn interruption(&self) -> Error {
        tokio::select! {
            biased;
            error = self.client.wait_for_verdict() => error,
            error = self.options.interrupted() => error,
            error = self.setup.settings.shared_limits.unregistered() => error,
            error = self.clock.expired(&self.client) => error,
        }
    }

    /// Ends the call: closes its connections, frees its slot, and lets the host's own knowledge overrule the adapter.
    pub fn close<T>(&self, worker: Worker, outcome: Result<T>, usage: Usage) -> Result<(T, Attempt)> {
        let verdict = self.client.with_gate(|gate| gate.verdict().cloned());
        self.client.close(outcome.is_ok() && verdict.is_none());
        let was_held_up = worker.permits.iter().all(Option::is_none) || self.clock.phase() == CallPhase::Reader;
        let denial = verdict.as_ref().filter(|error| error.code == ErrorCode::Denied);
        let report = SandboxReport {
            requests: self.client.with_gate(|gate| gate.requests()),
            denials: denial.into_iter().map(|error| error.message.clone()).collect(),
            ..worker.guest.into_report(|output| self.client.with_gate(|gate| gate.scrub(output)))
        };
        self.setup.adapter.log_output(&self.setup.terms.profile.name, &report);
        let outcome = verdict.map_or(outcome, Err);
        let code = outcome.as_ref().err().map(|error| error.code);
        let SandboxReport { fuel, peak_memory, requests, .. } = report;
        let denials = report.denials.len();
        // Messages stay out of the log, since an adapter can put a prompt in one.
        tracing::debug!(code = code.map(ErrorCode::as_str), fuel, peak_memory, requests, denials, "the call ended");
        if denials > 0 {
            tracing::warn!(provider = self.setup.terms.profile.name, "an adapter tried something outside its grant");
        }

        let attempt = Attempt {
            began: Some(self.clock.started.into_std()),
            elapsed: self.clock.started.elapsed(),
            sandbox: Some(report),
            ..self.setup.terms.attempt(self.model.as_deref(), usage, outcome.as_ref().err())
        };
        match outcome {
            Ok(value) => Ok((value, attempt)),
            Err(mut error) => {
                error.scope =
                    driver::scope(&error, self.budget.input_bytes, was_held_up, || self.client.blames_connection());
                error.attempts = vec![attempt];
                Err(error)
            }
        }
    }
}

pub fn span(setup: &Setup, job: JobKind) -> Span {
    tracing::debug_span!("call", provider = setup.terms.profile.name, job = job.as_str())
}

/// Runs an adapter's work, within its share of the processor, until it ends or is interrupted.
///
/// An `async fn` would hold a second copy of both for as long as a stream is open.
pub fn supervise<T>(
    adapter: &Adapter,
    mut work: Pin<&mut impl Future<Output = Result<T>>>,
    interruption: impl Future<Output = Error>,
) -> impl Future<Output = Result<T>> {
    // The set polls its one future only when that was woken, and not again for each token.
    let mut interruption = FuturesUnordered::from_iter([interruption]);
    let mut turns = adapter.0.processor.turns();
    poll_fn(move |context| {
        if let Poll::Ready(Some(error)) = interruption.poll_next_unpin(context) {
            return Poll::Ready(Err(error));
        }
        instance::resumed();
        turns.poll(context, |context| work.as_mut().poll(context))
    })
}
