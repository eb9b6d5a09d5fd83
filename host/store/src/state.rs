//! All that a process knows, and how it judges a call by that.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use jiff::Timestamp;
use tokio::{
    sync::{Notify, oneshot},
    time::Instant,
};
use tolmach_router::WeakRouter;

use crate::{
    Limit, Refusal, StoreError,
    claim::{Claim, Measure},
    database::{Excess, Note},
    ledger::Ledger,
    loads::{EntryNumber, Loads},
    permit::Hold,
};

/// What a call is told to wait if it needs another to end.
const BUSY_WAIT: Duration = Duration::from_secs(1);

pub(crate) struct Shared {
    state: Mutex<State>,
    /// Starts the next exchange at once.
    pub wake: Notify,
    /// Whether replicas share their limits through the database, and not only their usage.
    pub has_peers: bool,
}

pub(crate) struct State {
    pub ledger: Ledger,
    pub loads: Loads,
    /// Set while this process judges calls without the database.
    pub problem: Option<String>,
    /// How many replicas there were, with this one, when they were last in touch.
    pub replicas: i64,
    /// The calls that wait for the next exchange.
    pub asks: Vec<Ask>,
    pub flushes: Vec<oneshot::Sender<Result<(), StoreError>>>,
    pub notes: VecDeque<Note>,
    /// The newest is last.
    pub routers: Vec<WeakRouter>,
    /// Whether a router has come that has heard no notes yet.
    pub has_new_router: bool,
    pub written_nanos: i64,
    pub round_trips: u64,
}

/// A call's claims. It needs the first, and if that is granted it takes whichever of the others have room.
pub(crate) struct Ask {
    pub claims: Vec<Claim>,
    pub since: Instant,
    pub answer: oneshot::Sender<Answer>,
}

/// What became of each claim that was judged, in order.
pub(crate) type Answer = Vec<Result<Hold, Refusal>>;

impl Shared {
    pub fn new(writer: Arc<str>, has_peers: bool) -> Arc<Self> {
        let state = State {
            ledger: Ledger::new(writer),
            loads: Loads::default(),
            problem: None,
            replicas: 1,
            asks: Vec::new(),
            flushes: Vec::new(),
            notes: VecDeque::new(),
            routers: Vec::new(),
            has_new_router: false,
            written_nanos: 0,
            round_trips: 0,
        };
        Arc::new(Self { state: Mutex::new(state), wake: Notify::new(), has_peers })
    }

    /// A [`Hold`] takes this lock when it is dropped, so none may be dropped under it.
    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Judges a claim by what this process knows.
    pub fn claim_locally(self: &Arc<Self>, claim: Claim) -> Result<Hold, Refusal> {
        let entry = self.lock().admit(&claim, Instant::now())?;
        Ok(Hold::new(self.clone(), claim, entry))
    }

    /// Has the database judge a claim, and some `optional` ones that depend on it. If it can't, this process does.
    pub async fn claim(self: &Arc<Self>, claim: Claim, optional: Vec<Claim>) -> Result<(Hold, Vec<Hold>), Refusal> {
        let answer = self.ask([claim.clone()].into_iter().chain(optional).collect());
        let mut answer = answer.await.unwrap_or_default().into_iter();
        let hold = answer.next().unwrap_or_else(|| self.claim_locally(claim))?;
        Ok((hold, answer.flatten().collect()))
    }

    /// No answer comes if the database is out of reach, or turns out to be.
    fn ask(&self, claims: Vec<Claim>) -> oneshot::Receiver<Answer> {
        let (answer, answered) = oneshot::channel();
        let mut state = self.lock();
        if state.problem.is_none() {
            state.asks.push(Ask { claims, since: Instant::now(), answer });
        }
        drop(state);
        self.wake.notify_one();
        answered
    }
}

impl State {
    /// With no word from the other replicas, it supposes that each does as this one does. So each takes an equal share.
    fn admit(&mut self, claim: &Claim, now: Instant) -> Result<EntryNumber, Refusal> {
        if claim.is_limited() {
            let own = self.loads.current(&claim.scope, now);
            let spent = self.ledger.spent(claim.account.as_ref());
            let replicas = i128::from(self.replicas);
            for measure in Measure::ALL {
                let all_spent = i128::from(spent.total[measure]) + i128::from(spent.alone[measure]) * (replicas - 1);
                let over = all_spent + i128::from(own[measure]) * replicas - i128::from(claim.ceiling[measure]);
                if over > 0 && claim.ceiling[measure] < i64::MAX {
                    let amount = ((over + replicas - 1) / replicas).try_into().unwrap_or(i64::MAX);
                    return Err(self.refusal(claim, Excess { measure, amount, frees_in: None }, now));
                }
            }
        }
        Ok(self.loads.add(claim, now))
    }

    pub fn refusal(&self, claim: &Claim, excess: Excess, now: Instant) -> Refusal {
        let spent = self.ledger.spent(claim.account.as_ref()).total;
        if let Some(account) = &claim.account
            && Measure::BUDGET.into_iter().any(|measure| spent[measure] > claim.ceiling[measure])
        {
            let retry_after = account.period.time_left(account.start, Timestamp::now());
            return Refusal { limit: Limit::Budget, retry_after };
        }
        let until_freed = || {
            let here = self.loads.time_to_free(&claim.scope, excess.measure, excess.amount, now);
            excess.frees_in.map_or(here, |elsewhere| elsewhere.min(here))
        };
        match excess.measure {
            Measure::BudgetNanos | Measure::BudgetTokens => Refusal { limit: Limit::Reserved, retry_after: BUSY_WAIT },
            Measure::MinuteRequests => Refusal { limit: Limit::Requests, retry_after: until_freed() },
            Measure::MinuteTokens => Refusal { limit: Limit::Tokens, retry_after: until_freed() },
            Measure::Open => Refusal { limit: Limit::Concurrent, retry_after: BUSY_WAIT },
        }
    }
}
