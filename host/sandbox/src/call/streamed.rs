//! The jobs whose answer is a stream of events.
//!
//! Each runs in a task of its own, so that its deadlines hold and its slot is freed even while nobody polls the stream.

use std::{pin::pin, sync::Arc, time::Duration};

use futures_util::stream;
use http::{Request, request::Parts};
use tokio::{
    sync::mpsc::{self, Permit, Sender},
    task::coop::consume_budget,
    time::timeout,
};
use tolmach_core::{CallOptions, Done, Error, ErrorCode, Event, EventStream, Job, Result};
use tolmach_policy::{
    BatchOutcome, Budget, CallPhase, Cleared, EventChecker, Gate, Issuer, Lesson, Lifted, Lifter,
    driver::{Preparation, Prepared, RELAYED, Repeat, Work},
    violation,
    wit::events,
};
use tracing::Instrument;
use wasmtime::component::ResourceAny;

use super::{
    output::OutputMemory,
    session::{Session, Worker, span, supervise},
};
use crate::{
    instance,
    jobs::{Next, open},
    provider::Setup,
};

/// With room for two batches, the adapter is already waiting for its vendor when the reader takes the first.
const BATCHES_AHEAD: usize = 2;
const MAX_CANCEL_HEADERS: usize = 64;
/// The terminal event waits this long for a job to be cancelled, so that a program that then exits leaves none behind.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(5);

pub fn start(setup: Arc<Setup>, mut work: Work, on_trial: Vec<Lesson>, options: CallOptions) -> EventStream {
    let budget = match work.admit(&setup.terms) {
        Ok(budget) => budget,
        Err(error) => return error.into(),
    };
    let (sender, mut receiver) = mpsc::channel(BATCHES_AHEAD);
    let span = span(&setup, work.kind());
    let busy_runtime = setup.adapter.0.sandbox.0.options.busy_runtime.clone();
    let call = run(setup, Box::new(work), on_trial, budget, options, sender).instrument(span);
    instance::spawn(call, busy_runtime, budget.input_bytes);
    EventStream::from_batches(stream::poll_fn(move |context| receiver.poll_recv(context)))
}

async fn run(
    setup: Arc<Setup>,
    work: Box<Work>,
    on_trial: Vec<Lesson>,
    budget: Budget,
    options: CallOptions,
    reader: Sender<Vec<Event>>,
) {
    let checker = work.checker();
    let kind = work.kind();
    let (session, mut worker) = Session::open(&setup, kind, work.model().map(Into::into), budget, options);
    let lifter = Lifter::new(budget.output_bytes);
    let mut lessons = setup.lessons.about(session.model.as_deref());
    lessons.extend(on_trial);
    let output = OutputMemory::new(worker.input.sibling(), BATCHES_AHEAD);
    let mut forwarder =
        Forwarder { session: &session, lifter, checker, lessons, output, on_cancel: None, asks_for_stream: false };
    let outcome =
        supervise(&setup.adapter, pin!(forwarder.run(&mut worker, work, &reader)), interruption(&session, &reader))
            .await;

    let mut batch = forwarder.checker.take_events();
    match session.close(worker, outcome, forwarder.checker.usage()) {
        Ok((mut done, attempt)) => {
            done.attempts.push(attempt);
            batch.push(Event::Done(done));
        }
        Err(mut error) => {
            let repeat = Repeat::of(kind, forwarder.asks_for_stream, &setup.terms.profile);
            error.delivery =
                session.client.with_gate(|gate| repeat.delivery(gate.may_be_taken(error.code), gate.was_stale()));
            // A client reads the rate limits of a refusal too.
            let head = session.client.with_gate(Gate::take_relayed_head);
            batch.extend(head.filter(|head| !head.headers.is_empty()).map(Event::Relayed));
            batch.push(Event::Error(error));
        }
    }
    if let Some(request) = forwarder.on_cancel
        && timeout(CANCEL_TIMEOUT, Box::pin(session.client.send_deferred(*request))).await != Ok(true)
    {
        tracing::warn!(provider = setup.terms.profile.name, "a job could not be cancelled at its vendor");
    }
    reader.send(batch).await.ok();
    // The events stay reserved until they have been read.
    if !forwarder.output.is_empty() {
        reader.closed().await;
    }
}

async fn interruption(session: &Session<'_>, reader: &Sender<Vec<Event>>) -> Error {
    tokio::select! {
        biased;
        () = reader.closed() => hung_up(),
        error = session.interruption() => error,
    }
}

/// Carries one call's events from the adapter to the reader.
struct Forwarder<'a> {
    session: &'a Session<'a>,
    lifter: Lifter,
    checker: EventChecker,
    lessons: Vec<Lesson>,
    output: OutputMemory,
    on_cancel: Option<Box<Cleared>>,
    asks_for_stream: bool,
}

impl<'a> Forwarder<'a> {
    /// Runs until the adapter's terminal event, which it returns and does not send.
    async fn run(&mut self, worker: &mut Worker, work: Box<Work>, reader: &Sender<Vec<Event>>) -> Result<Box<Done>> {
        // A router keeps a copy of a job until content comes. It shares the bytes of media or a relayed body.
        let may_be_kept = !matches!(*work, Work::Relay { .. } | Work::Job(Job::Transcription(_) | Job::Image(_)));
        let kept_bytes = if may_be_kept { self.session.budget.input_bytes } else { 0 };
        worker.input.grow(kept_bytes)?;
        // Boxed, so that an open stream doesn't carry the memory that starting it took.
        let (next, answer, issuer) = Box::pin(self.start(worker, work)).await?;
        worker.input.shrink_to(kept_bytes);
        loop {
            let permit = self.reserve(reader).await?;
            let events = worker.guest.call(next, (answer,)).await?;
            worker.guest.refuel(self.session.client.received_bytes()?);
            if let Some(done) = self.check(events, &issuer)? {
                return Ok(done);
            }
            let batch = self.checker.take_events();
            if !batch.is_empty() {
                if worker.input.bytes() > 0 && batch.iter().any(Event::is_content) {
                    worker.input.shrink_to(0);
                }
                permit.send(batch);
            }
            consume_budget().await;
        }
    }

    async fn start(&mut self, worker: &mut Worker, work: Box<Work>) -> Result<(Next, ResourceAny, Issuer<'a>)> {
        let Session { setup, model, client, .. } = self.session;
        let (instance, key) = self.session.begin(worker).await?;
        let issuer = Issuer::new(&setup.terms, key, model.as_deref());
        self.checker.warn(self.session.end_of_life_warning());
        let prepared = Preparation {
            terms: &setup.terms,
            issuer: &issuer,
            lessons: &self.lessons,
            defaults: &setup.defaults,
            has_header: &|name| setup.grant.has_header(name),
        }
        .prepare(*work, &mut self.checker)?;
        self.asks_for_stream = prepared.asks_for_stream();
        let guest = &mut worker.guest;
        let exports = &setup.adapter.0.exports;
        let config = setup.config.clone();
        let (next, answer) = match prepared {
            Prepared::Job(job) => exports.streamed.open(guest, instance, config, job).await?,
            Prepared::Relay(request) => {
                client.with_gate(Gate::relay);
                open(guest, instance, &exports.relay, (config, request)).await?
            }
        };
        Ok((next, answer, issuer))
    }

    /// A slow reader pauses the adapter, and with it the vendor.
    async fn reserve<'r>(&self, reader: &'r Sender<Vec<Event>>) -> Result<Permit<'r, Vec<Event>>> {
        if let Ok(permit) = reader.try_reserve() {
            return Ok(permit);
        }
        self.session.clock.enter(CallPhase::Reader);
        let permit = reader.reserve().await.map_err(|_| hung_up());
        self.session.clock.enter(self.checker.phase());
        permit
    }

    /// Hands a batch to the checker, and returns the end of the answer if that is in it.
    fn check(&mut self, events: Vec<events::Event>, issuer: &Issuer) -> Result<Option<Box<Done>>> {
        let Session { client, clock, .. } = self.session;
        let lifted = events.into_iter().map(|event| {
            let spent = self.lifter.spent();
            let Lifted { mut event, extra } = self.lifter.event(event)?;
            if let Some(request) = self.lifter.take_on_cancel() {
                let head = request_head(*request)?;
                self.on_cancel = Some(Box::new(client.with_gate(|gate| gate.check_deferred(head))?));
            }
            if matches!(&event, Event::Custom(custom) if custom.kind == RELAYED)
                && let Some(head) = client.with_gate(Gate::take_relayed_head)
            {
                event = Event::Relayed(head);
            }
            let lifted_bytes = self.lifter.spent() - spent;
            self.output.count(&event, lifted_bytes);
            extra.iter().for_each(|extra| self.output.count(extra, lifted_bytes));
            Ok(Lifted { event, extra })
        });
        let outcome = self.checker.check(lifted, issuer);
        if let Err(overloaded) = self.output.end_batch() {
            self.checker.take_events();
            return Err(overloaded);
        }
        match outcome? {
            BatchOutcome::Idle => {}
            BatchOutcome::Advanced(phase) => clock.enter(phase),
            BatchOutcome::Done(done) => {
                self.on_cancel = None;
                return Ok(Some(done));
            }
            BatchOutcome::Failed(mut error) => {
                self.on_cancel = None;
                client.with_gate(|gate| gate.explain(&mut error));
                return Err(error);
            }
        }
        Ok(None)
    }
}

fn request_head(deferred: events::DeferredRequest) -> Result<Parts> {
    let mut request = Request::builder().method(deferred.method.as_str()).uri(deferred.url);
    for (name, value) in deferred.headers.iter().take(MAX_CANCEL_HEADERS) {
        request = request.header(name, value);
    }
    let request = request.body(()).map_err(|_| violation("its request to cancel the job is not valid HTTP"))?;
    Ok(request.into_parts().0)
}

fn hung_up() -> Error {
    Error::new(ErrorCode::Cancelled, "the caller dropped the stream")
}
