//! The thread that exchanges a process's state with the database.
//!
//! One exchange is under way at a time, and it carries all that has gathered since the last. So a busy server needs
//! far fewer round trips than calls, and an exchange whose fate is unknown is made good by the next.

use std::{mem, sync::Arc, thread, time::Duration};

use tokio::{
    runtime,
    sync::oneshot,
    time::{Instant, sleep, timeout},
};

use crate::{
    Location, StoreError,
    database::{Database, Outcome, Reply, Request},
    peers,
    permit::Hold,
    state::{Answer, Shared, State},
    today,
};

/// The longest pause between exchanges, and so about what a crash loses.
pub(crate) const INTERVAL: Duration = Duration::from_millis(250);
/// The longest that a call waits for the database.
const MAX_WAIT: Duration = Duration::from_secs(1);
/// The most rows or notes that one exchange carries each way, so that Valkey serves others in between.
pub(crate) const MAX_BATCH: usize = 500;

type Flushed = Result<(), StoreError>;

struct Syncer {
    shared: Arc<Shared>,
    database: Database,
    /// Those who wait for an exchange that leaves nothing to write or read.
    flushes: Vec<oneshot::Sender<Flushed>>,
    next_sweep: Instant,
    has_warned: bool,
}

/// Starts the thread, and gives the outcome of its first exchanges. It ends when it alone has the state.
pub(crate) fn start(shared: Arc<Shared>, location: &Location) -> Result<oneshot::Receiver<Flushed>, StoreError> {
    let database = Database::new(location, shared.lock().ledger.writer.clone());
    let opened = flush(&shared);
    let run = move || {
        let mut syncer =
            Syncer { shared, database, flushes: Vec::new(), next_sweep: Instant::now(), has_warned: false };
        match runtime::Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => runtime.block_on(syncer.run()),
            Err(error) => tracing::error!(%error, "can't start the store's runtime"),
        }
    };
    thread::Builder::new().name("store".into()).spawn(run).map_err(|error| StoreError::new(location, error))?;
    Ok(opened)
}

pub(crate) fn flush(shared: &Shared) -> oneshot::Receiver<Flushed> {
    let (flushed, done) = oneshot::channel();
    shared.lock().flushes.push(flushed);
    shared.wake.notify_one();
    done
}

impl Syncer {
    async fn run(&mut self) {
        loop {
            let is_last = Arc::strong_count(&self.shared) == 1;
            if is_last && self.shared.lock().ledger.is_written() {
                return;
            }
            match self.exchange().await {
                Ok(false) => {}
                Ok(true) => _ = timeout(INTERVAL, self.shared.wake.notified()).await,
                Err(_) if is_last => return,
                Err(_) => sleep(INTERVAL).await,
            }
        }
    }

    /// Says whether nothing is left to write or read.
    async fn exchange(&mut self) -> Result<bool, StoreError> {
        let (request, answers) = self.request();
        let outcome = self.database.exchange(&request).await;
        let result = match outcome {
            Ok(Outcome::Done(reply)) => Ok(self.accept(request, answers, reply)),
            Ok(Outcome::DataLost) => {
                tracing::warn!("the store has lost data, which is being written again");
                let mut state = self.shared.lock();
                state.ledger.rewrite();
                state.go_local(request, "it has lost data, which is being written again".into());
                Ok(false)
            }
            Err(error) => {
                // A server that refuses to start says why itself.
                let is_fatal = error.is_permanent && self.shared.lock().round_trips == 0 && !self.flushes.is_empty();
                if !is_fatal && !mem::replace(&mut self.has_warned, true) {
                    tracing::warn!(%error, "limits are local, and spend is kept in memory, until the store returns");
                }
                self.shared.lock().go_local(request, error.to_string());
                Err(error)
            }
        };
        if !matches!(result, Ok(false)) {
            for flush in self.flushes.drain(..) {
                flush.send(result.clone().map(drop)).ok();
            }
        }
        result
    }

    fn request(&mut self) -> (Request, Vec<oneshot::Sender<Answer>>) {
        let now = Instant::now();
        let state = &mut *self.shared.lock();
        if now >= self.next_sweep {
            self.next_sweep = now + INTERVAL / 2;
            state.loads.sweep(now);
            state.ledger.forget_old_days(today());
        }
        self.flushes.append(&mut state.flushes);
        let rows = state.ledger.take_unwritten(MAX_BATCH);
        // A reservation must not be freed before the spend that takes its place is written.
        let is_complete = state.ledger.is_written();
        let deadline = state.asks.first().map_or(now, |ask| ask.since) + MAX_WAIT;
        let (loads, asks) =
            if is_complete { (state.loads.take_changed(now), mem::take(&mut state.asks)) } else { Default::default() };
        let (claims, answers) = asks.into_iter().map(|ask| (ask.claims, ask.answer)).unzip();
        let request = Request {
            rows,
            is_complete,
            own_nanos: state.ledger.own_nanos,
            loads,
            claims,
            notes: state.notes.drain(..state.notes.len().min(MAX_BATCH)).collect(),
            wants_all_notes: mem::take(&mut state.has_new_router),
            deadline,
        };
        (request, answers)
    }

    fn accept(&mut self, request: Request, answers: Vec<oneshot::Sender<Answer>>, reply: Reply) -> bool {
        let now = Instant::now();
        // The calls that are admitted below must find these.
        if !reply.notes.is_empty()
            && let Some(router) = peers::router(&self.shared)
        {
            reply.notes.iter().for_each(|note| router.hear(&note.text, note.expires - now));
        }

        let mut state = self.shared.lock();
        state.round_trips += 1;
        reply.rows.into_iter().for_each(|row| state.ledger.merge(row));
        if request.is_complete {
            state.written_nanos = request.own_nanos;
            state.rejoin(reply.replicas);
        }
        let mut judged = Vec::<Answer>::new();
        for (claims, verdicts) in request.claims.into_iter().zip(reply.verdicts) {
            let outcomes = claims.into_iter().zip(verdicts).map(|(claim, verdict)| match verdict {
                Ok(()) => {
                    let entry = state.loads.add(&claim, now);
                    Ok(Hold::new(self.shared.clone(), claim, entry))
                }
                Err(excess) => Err(state.refusal(&claim, excess, now)),
            });
            judged.push(outcomes.collect());
        }
        let is_done = request.is_complete && !reply.has_more && state.notes.is_empty();
        let is_up = state.problem.is_none();
        drop(state);

        for (answer, outcomes) in answers.into_iter().zip(judged) {
            answer.send(outcomes).ok();
        }
        if is_up && mem::take(&mut self.has_warned) {
            tracing::info!("the store has returned, and the spend that was kept is written");
        }
        is_done
    }
}

/// Whatever ends the thread, no call is left waiting for it.
impl Drop for Syncer {
    fn drop(&mut self) {
        let mut state = self.shared.lock();
        state.problem = Some(StoreError::stopped().to_string());
        state.asks.clear();
        state.flushes.clear();
    }
}

impl State {
    /// Takes back a request that may or may not have been applied. The next one overwrites all that it may have done.
    fn go_local(&mut self, request: Request, problem: String) {
        self.problem = Some(problem);
        self.asks.clear();
        self.ledger.put_back(request.rows);
        self.loads.touch_all();
        request.loads.iter().for_each(|report| self.loads.touch(&report.scope));
        request.claims.iter().flatten().for_each(|claim| self.loads.touch(&claim.scope));
        request.notes.into_iter().rev().for_each(|note| self.notes.push_front(note));
    }

    fn rejoin(&mut self, replicas: Option<i64>) {
        let Some(replicas) = replicas else {
            self.problem = Some("it has returned, and other replicas have yet to write to it".into());
            return;
        };
        self.replicas = replicas;
        if self.problem.take().is_some() {
            self.ledger.rejoin();
        }
    }
}
