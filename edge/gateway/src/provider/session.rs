//! One run of an adapter: its slot, its sandbox, and how it ends. The guard keeps its deadlines.

use std::{sync::Arc, time::Duration};

use serde::Deserialize;
use tokio::sync::OwnedSemaphorePermit;
use tolmach_core::{
    Attempt, CallOptions, Error, ErrorCode, ErrorScope, JobKind, RelayedHead, Result, Usage,
    time::{Instant, before},
};
use tolmach_edge_protocol::{self as protocol, Failure, Order, Reply, Request, decode, encode};
use tolmach_policy::{
    Budget, CallPhase, Deadline,
    driver::{Repeat, scope},
    violation,
};

use super::Setup;
use crate::port::Sandbox;

/// As the guard numbers them.
const SCOPES: [ErrorScope; 3] = [ErrorScope::Call, ErrorScope::Model, ErrorScope::Provider];

pub struct Session {
    pub setup: Arc<Setup>,
    pub model: Option<String>,
    pub budget: Budget,
    pub repeat: Repeat,
    job: JobKind,
    options: CallOptions,
    began: Instant,
    /// From when the job has its slot.
    running: Option<(Sandbox, OwnedSemaphorePermit)>,
}

/// Why a run can't go on.
pub struct Stop {
    pub error: Error,
    cause: Cause,
}

enum Cause {
    /// The adapter reported the error.
    Adapter,
    /// The gateway or the guard found it.
    Host,
    /// The guard can't be asked any more.
    Lost { may_be_taken: bool },
}

/// A driver's account of a sandbox that has trapped.
#[derive(Deserialize)]
struct Crash {
    code: ErrorCode,
    message: String,
    has_sent: bool,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self { error, cause: Cause::Host }
    }
}

impl Stop {
    pub fn reported(error: Error) -> Self {
        Self { error, cause: Cause::Adapter }
    }
}

impl Session {
    pub fn new(setup: Arc<Setup>, job: JobKind, model: Option<String>, budget: Budget, options: CallOptions) -> Self {
        Self { setup, model, budget, repeat: Repeat::Cheap, job, options, began: Instant::now(), running: None }
    }

    /// Waits for a slot, and starts the job in a new sandbox.
    pub async fn start(&mut self, request: Request) -> Result<Reply, Stop> {
        let Setup { place, slots, waits, sandbox, .. } = &*self.setup;
        let deadline = Deadline::next(*waits, CallPhase::first(self.job), Duration::ZERO, Duration::ZERO);
        let slot = self.options.unless_interrupted(before(self.began + deadline.at, slots.clone().acquire_owned()));
        let slot = slot.await?.and_then(Result::ok).ok_or_else(|| deadline.error())?;
        self.running = Some((Sandbox::new(*place), slot));
        let budget = serde_json::to_string(&self.budget).unwrap_or_default();
        let setup = protocol::Setup { budget, ..sandbox.clone() };
        self.ask(Order::Start(Box::new(setup), Box::new(request))).await
    }

    pub async fn ask(&self, order: Order) -> Result<Reply, Stop> {
        let (sandbox, _) = self.running.as_ref().ok_or_else(out_of_turn)?;
        let reply = self.options.unless_interrupted(ask(sandbox, order)).await;
        reply.map_err(|error| Stop { error, cause: Cause::Lost { may_be_taken: true } })?
    }

    pub fn succeed(&mut self, usage: Usage) -> Attempt {
        self.running = None;
        self.attempt(usage, None)
    }

    /// Gives the error as a router needs it, and the head of a relayed refusal.
    pub async fn fail(&mut self, Stop { mut error, cause }: Stop, usage: Usage) -> (Error, Option<RelayedHead>) {
        let running = self.running.take();
        let mut head = None;
        let may_be_taken = match (&running, cause) {
            (None, _) => false,
            (_, Cause::Lost { may_be_taken }) => may_be_taken,
            (Some((sandbox, _)), cause) => {
                let order = Order::End { failure: failure(&error), is_adapters: matches!(cause, Cause::Adapter) };
                match ask(sandbox, order).await {
                    Ok(Reply::Ended(outcome)) => {
                        amend(&mut error, outcome.failure);
                        head = relayed_head(outcome.relayed_head);
                        outcome.may_be_taken
                    }
                    _ => true,
                }
            }
        };
        // The runtime pools the connections, and never says that one had died.
        error.delivery = self.repeat.delivery(may_be_taken, false);
        error.scope = scope(&error, self.budget.input_bytes, running.is_none(), || false);
        error.attempts = vec![self.attempt(usage, Some(&error))];
        (error, head)
    }

    fn attempt(&self, usage: Usage, error: Option<&Error>) -> Attempt {
        let attempt = self.setup.terms.attempt(self.model.as_deref(), usage, error);
        Attempt { began: Some(self.began), elapsed: self.began.elapsed(), ..attempt }
    }
}

pub async fn ask(sandbox: &Sandbox, order: Order) -> Result<Reply, Stop> {
    let bytes = encode(&order);
    drop(order);
    match sandbox.run(bytes).await.map(|reply| decode(&reply)) {
        Ok(Reply::Stopped { code, message }) => {
            Err(Error::new(ErrorCode::from_name(&code).unwrap_or(ErrorCode::Denied), message).into())
        }
        Ok(reply) => Ok(reply),
        Err(crash) => {
            let Crash { code, message, has_sent } = serde_json::from_slice(&crash).map_err(|_| out_of_turn())?;
            Err(Stop { error: Error::new(code, message), cause: Cause::Lost { may_be_taken: has_sent } })
        }
    }
}

pub fn relayed_head(json: Option<String>) -> Option<RelayedHead> {
    serde_json::from_str(&json?).ok()
}

pub fn out_of_turn() -> Error {
    violation("its sandbox answered out of turn")
}

fn failure(error: &Error) -> Failure {
    Failure {
        code: error.code.as_str().into(),
        message: error.message.clone(),
        http_status: error.http_status,
        request_id: error.request_id.clone(),
        retry_after_ms: error.retry_after.map(|wait| wait.as_millis().try_into().unwrap_or(u64::MAX)),
        is_final: error.is_final,
        scope: (0..).zip(SCOPES).find(|(_, scope)| error.scope == Some(*scope)).map(|(place, _)| place),
    }
}

fn amend(error: &mut Error, failure: Failure) {
    error.code = ErrorCode::from_name(&failure.code).unwrap_or(error.code);
    error.message = failure.message;
    error.http_status = failure.http_status;
    error.request_id = failure.request_id;
    error.retry_after = failure.retry_after_ms.map(Duration::from_millis);
    error.is_final = failure.is_final;
    error.scope = failure.scope.and_then(|place| SCOPES.get(usize::from(place)).copied());
}
