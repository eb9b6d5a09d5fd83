//! The jobs whose answer is a stream of events.
//!
//! Each runs in a task of its own, so that its deadlines hold and its slot is freed even while nobody polls the stream.

use std::{pin::pin, sync::Arc, time::Duration};

use futures_util::stream;
use http::Request;
use tokio::{
    sync::mpsc::{self, Permit, Sender},
    task::coop::consume_budget,
    time::timeout,
};
use tolmach_core::{CallOptions, Done, Error, ErrorCode, Event, EventStream, Job, Result, Usage};
use tolmach_policy::{Budget, CallPhase, Issuer, MAX_EMPTY_IN_A_ROW, fit_history};
use tracing::Instrument;
use wasmtime::component::{Instance, Lower, ResourceAny, TypedFunc};

use super::{
    session::{Seat, Session, span, supervise},
    single::exported,
};
use crate::{
    contract::{Lifted, Lifter, StreamedJob, violation, wit},
    egress::Cleared,
    instance::{self, Guest},
    provider::Setup,
};

/// With room for two batches, the adapter is already waiting for its vendor when the reader takes the first.
const BATCHES_AHEAD: usize = 2;
const MAX_IN_A_BATCH: usize = 65_536;
/// The terminal event waits this long for a job to be cancelled, so that a program that then exits leaves none behind.
const CANCEL_TIME: Duration = Duration::from_secs(5);

type Next = TypedFunc<(ResourceAny,), (Vec<wit::events::Event>,)>;

pub fn stream(setup: Arc<Setup>, mut job: Job, options: CallOptions) -> EventStream {
    let budget = match setup.terms.admit(job.kind(), &mut job) {
        Ok(budget) => budget,
        Err(error) => return error.into(),
    };
    let (sender, mut receiver) = mpsc::channel(BATCHES_AHEAD);
    let (span, busy_runtime) = (span(&setup, job.kind()), setup.adapter.sandbox().0.busy_runtime.clone());
    instance::spawn(run(setup, Box::new(job), budget, options, sender).instrument(span), busy_runtime);
    EventStream::from_batches(stream::poll_fn(move |context| receiver.poll_recv(context)))
}

async fn run(setup: Arc<Setup>, job: Box<Job>, budget: Budget, options: CallOptions, reader: Sender<Vec<Event>>) {
    let (session, mut seat) = Session::open(&setup, job.kind(), job.model().map(Into::into), budget, options);
    let mut relay = Relay::new(&session, &job);
    let outcome = supervise(pin!(relay.run(&mut seat, job, &reader)), interruption(&session, &reader)).await;

    let Relay { mut batch, usage, on_cancel, .. } = relay;
    batch.push(match session.close(seat, outcome, usage) {
        Ok((mut done, attempt)) => {
            done.attempts.push(attempt);
            Event::Done(done)
        }
        Err(error) => Event::Error(error),
    });
    if let Some(request) = on_cancel
        && !matches!(timeout(CANCEL_TIME, Box::pin(session.gate.clone().send_after_close(*request))).await, Ok(Ok(())))
    {
        tracing::warn!(provider = setup.terms.profile.name, "a job could not be cancelled at its vendor");
    }
    reader.send(batch).await.ok();
}

async fn interruption(session: &Session<'_>, reader: &Sender<Vec<Event>>) -> Error {
    tokio::select! {
        biased;
        () = reader.closed() => hung_up(),
        error = session.interruption() => error,
    }
}

/// Carries one call's events from the adapter to the reader.
struct Relay<'a> {
    session: &'a Session<'a>,
    lifter: Lifter,
    phase: CallPhase,
    /// Checked events that the reader has not been given yet.
    batch: Vec<Event>,
    usage: Usage,
    vectors_due: usize,
    on_cancel: Option<Box<Cleared>>,
}

impl<'a> Relay<'a> {
    fn new(session: &'a Session<'a>, job: &Job) -> Self {
        Self {
            session,
            lifter: Lifter::new(session.budget.output_bytes),
            phase: CallPhase::FirstToken,
            batch: Vec::new(),
            usage: Usage::default(),
            vectors_due: if let Job::Embedding(request) = job { request.inputs.len() } else { 0 },
            on_cancel: None,
        }
    }

    /// Runs until the adapter's terminal event, which it returns and does not send.
    async fn run(&mut self, seat: &mut Seat, job: Box<Job>, reader: &Sender<Vec<Event>>) -> Result<Box<Done>> {
        // Boxed, so that an open stream doesn't carry the room that starting it took.
        let (next, answer, issuer) = Box::pin(self.start(seat, job)).await?;
        let mut empty = 0;
        loop {
            let room = self.room(reader).await?;
            let events = seat.guest.call(next, (answer,)).await?;
            seat.guest.refuel(self.session.gate.received_bytes()?);
            empty = if events.is_empty() { empty + 1 } else { 0 };
            if empty > MAX_EMPTY_IN_A_ROW {
                return Err(violation("it keeps giving no events"));
            }
            if let Some(done) = self.take(events, &issuer)? {
                return Ok(done);
            }
            if !self.batch.is_empty() {
                room.send(std::mem::take(&mut self.batch));
            }
            consume_budget().await;
        }
    }

    async fn start(&mut self, seat: &mut Seat, mut job: Box<Job>) -> Result<(Next, ResourceAny, Issuer<'a>)> {
        let Session { setup, model, .. } = self.session;
        let (instance, key) = self.session.begin(seat).await?;
        let issuer = Issuer::new(&setup.terms, key, model.as_deref());
        if let Job::Text(request) = &mut *job {
            self.batch.extend(fit_history(request, &issuer).map(Event::Warning));
        }
        let (guest, exports, config) = (&mut seat.guest, setup.adapter.exports(), setup.config.clone());
        let (next, answer) = match *job {
            Job::Text(request) => open(guest, instance, &exports.text, (config, request.into())).await,
            Job::Speech(request) => open(guest, instance, &exports.speech, (config, request.into())).await,
            Job::Transcription(request) => {
                open(guest, instance, &exports.transcription, (config, request.into())).await
            }
            Job::Image(request) => open(guest, instance, &exports.image, (config, request.into())).await,
            Job::Embedding(request) => open(guest, instance, &exports.embedding, (config, request.into())).await,
            _ => unreachable!("admission refuses other jobs"),
        }?;
        Ok((next, answer, issuer))
    }

    /// A slow reader pauses the adapter, and with it the vendor.
    async fn room<'r>(&self, reader: &'r Sender<Vec<Event>>) -> Result<Permit<'r, Vec<Event>>> {
        if let Ok(room) = reader.try_reserve() {
            return Ok(room);
        }
        self.session.clock.enter(CallPhase::Reader);
        let room = reader.reserve().await.map_err(|_| hung_up());
        self.session.clock.enter(self.phase);
        room
    }

    /// Checks the adapter's events into the batch, up to a terminal one.
    fn take(&mut self, events: Vec<wit::events::Event>, issuer: &Issuer) -> Result<Option<Box<Done>>> {
        if events.len() > MAX_IN_A_BATCH {
            return Err(violation(format_args!("it gave more than {MAX_IN_A_BATCH} events at once")));
        }
        self.batch.reserve_exact(events.len());
        let (mut terminal, mut alive) = (None, false);
        for event in events {
            let mut event = match self.lifter.event(event)? {
                Lifted::Event(event) => event,
                Lifted::Accepted(event, request) => {
                    self.on_cancel = Some(Box::new(self.clear(request)?));
                    event
                }
            };
            self.complete(&mut event, issuer)?;
            if let Some(phase) = self.phase.after(&event) {
                (self.phase, alive) = (phase, true);
            }
            match event {
                Event::Done(done) => terminal = Some(Ok(done)),
                Event::Error(error) => terminal = Some(Err(error)),
                event => self.batch.push(event),
            }
        }
        if alive {
            self.session.clock.enter(self.phase);
        }
        if terminal.is_some() {
            self.on_cancel = None;
        }
        terminal.transpose()
    }

    /// Adds to an event what only the host knows.
    fn complete(&mut self, event: &mut Event, issuer: &Issuer) -> Result<()> {
        let miscounted = || violation("it did not give one vector for each text");
        issuer.complete(event, &mut self.usage);
        match event {
            Event::Embedding { .. } => self.vectors_due = self.vectors_due.checked_sub(1).ok_or_else(miscounted)?,
            Event::Done(_) if self.vectors_due > 0 => return Err(miscounted()),
            Event::Error(error) => self.session.gate.explain(error),
            _ => {}
        }
        Ok(())
    }

    fn clear(&self, deferred: wit::events::DeferredRequest) -> Result<Cleared> {
        let request = Request::builder().method(deferred.method.as_str()).uri(deferred.url);
        let request =
            deferred.headers.iter().take(64).fold(request, |request, (name, value)| request.header(name, value));
        let request = request.body(()).map_err(|_| violation("its request to cancel the job is not valid HTTP"))?;
        Ok(self.session.gate.check(request.into_parts().0)?)
    }
}

async fn open<Request: Lower>(
    guest: &mut Guest,
    instance: Instance,
    job: &Option<StreamedJob<Request>>,
    arguments: (wit::Config, Request),
) -> Result<(Next, ResourceAny)> {
    let job = exported(job)?;
    let (start, next) = (guest.bind(&instance, &job.start)?, guest.bind(&instance, &job.next)?);
    Ok((next, guest.call(start, arguments).await?))
}

fn hung_up() -> Error {
    Error::new(ErrorCode::Cancelled, "the caller dropped the stream")
}
