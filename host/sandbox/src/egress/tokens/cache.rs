//! One provider's token, and when the next is fetched.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::{sync::watch, time::Instant};
use tolmach_core::{Error, ErrorCode, Result, async_trait};
use tolmach_policy::{Secret, Token};

use crate::lock;

/// For a token whose server names no end.
const ASSUMED_LIFETIME: Duration = Duration::from_secs(15 * 60);
const MAX_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
/// How long before its end a token is refreshed, at most.
const MAX_REFRESH_LEAD: Duration = Duration::from_secs(5 * 60);
/// How long before its end it is no longer sent, at most, so that it doesn't end on the way.
const MAX_EXPIRY_LEAD: Duration = Duration::from_secs(10);
/// The wait after a failed refresh or a refused token, so that a busy provider doesn't flood its token server.
const MIN_RETRY_GAP: Duration = Duration::from_secs(5);
/// Each is searched for in every answer.
const MAX_HIDDEN_TOKENS: usize = 8;

#[async_trait]
pub trait TokenSource: Send + Sync {
    /// Gets a new token, within a time of its own.
    async fn fetch(&self, key: Option<&Secret>) -> Result<Token>;
}

pub struct Tokens {
    source: Box<dyn TokenSource>,
    state: Mutex<State>,
}

/// The outcome of a fetch, once it has one.
type Fetch = watch::Receiver<Option<Result<Secret>>>;

#[derive(Default)]
struct State {
    /// What `current` and `fetch` are for.
    key: Option<Secret>,
    current: Option<Current>,
    fetch: Option<Fetch>,
    /// The tokens that are still scrubbed, oldest first, with their ends.
    issued: VecDeque<(Secret, Instant)>,
    last_discard: Option<Instant>,
}

struct Current {
    secret: Secret,
    refresh_at: Instant,
    usable_until: Instant,
}

impl Tokens {
    pub(super) fn new(source: Box<dyn TokenSource>) -> Arc<Self> {
        Arc::new(Self { source, state: Mutex::default() })
    }

    /// The token to send, which also hides earlier ones. It waits only if there is none that is usable.
    pub async fn get(self: &Arc<Self>, key: Option<Secret>) -> Result<Secret> {
        let mut fetch = {
            let mut state = lock(&self.state);
            state.follow_key(key);
            let now = Instant::now();
            if let Some(current) = state.current.as_ref().filter(|current| now < current.usable_until) {
                let secret = current.secret.clone();
                if now >= current.refresh_at {
                    self.fetch(&mut state);
                }
                return Ok(secret);
            }
            self.fetch(&mut state)
        };
        let outcome = fetch.wait_for(Option::is_some).await.ok().and_then(|outcome| outcome.clone());
        outcome.unwrap_or_else(|| Err(Error::new(ErrorCode::Unavailable, "the request for a token was given up")))
    }

    /// The token that it holds, usable or not.
    pub fn held(&self) -> Option<Secret> {
        lock(&self.state).current.as_ref().map(|current| current.secret.clone())
    }

    /// Gives up a token that the vendor has refused, and says whether to try with the next.
    pub fn discard(&self, refused: &Secret) -> bool {
        let mut state = lock(&self.state);
        let was_just_renewed = state.last_discard.is_some_and(|time| time.elapsed() < MIN_RETRY_GAP);
        match state.current.as_mut().filter(|current| current.secret.expose() == refused.expose()) {
            Some(current) if Instant::now() < current.usable_until => {
                if was_just_renewed {
                    return false;
                }
                current.usable_until = Instant::now();
                state.last_discard = Some(Instant::now());
                true
            }
            // Another call has seen to it.
            _ => true,
        }
    }

    /// Joins the fetch that is under way, or starts one. It is a task of its own, so no caller can cancel it.
    fn fetch(self: &Arc<Self>, state: &mut State) -> Fetch {
        // The task is lost if its runtime shuts down.
        if let Some(fetch) = state.fetch.as_ref().filter(|fetch| fetch.has_changed().is_ok()) {
            return fetch.clone();
        }
        let (sender, fetch) = watch::channel(None);
        state.fetch = Some(fetch.clone());
        let tokens = self.clone();
        let key = state.key.clone();
        tokio::spawn(async move {
            let fetched = tokens.source.fetch(key.as_ref()).await;
            let outcome = lock(&tokens.state).settle(key.as_ref(), fetched);
            sender.send_replace(Some(outcome));
        });
        fetch
    }
}

impl State {
    fn has_key(&self, key: Option<&Secret>) -> bool {
        self.key.as_ref().map(Secret::expose) == key.map(Secret::expose)
    }

    /// A new key takes effect at once.
    fn follow_key(&mut self, key: Option<Secret>) {
        if !self.has_key(key.as_ref()) {
            self.key = key;
            self.current = None;
            self.fetch = None;
        }
    }

    fn settle(&mut self, key: Option<&Secret>, fetched: Result<Token>) -> Result<Secret> {
        let outcome = fetched.map(|token| self.admit(token));
        if !self.has_key(key) {
            return outcome.map(|current| current.secret);
        }
        self.fetch = None;
        match outcome {
            Ok(current) => Ok(self.current.insert(current).secret.clone()),
            Err(error) => {
                if let Some(current) = self.current.as_mut().filter(|current| Instant::now() < current.usable_until) {
                    tracing::warn!(reason = error.message, "a token was not refreshed, and is used until it ends");
                    let wait = error.retry_after.unwrap_or_default().clamp(MIN_RETRY_GAP, MAX_REFRESH_LEAD);
                    current.refresh_at = Instant::now() + wait;
                }
                Err(error)
            }
        }
    }

    /// Adds a token to those that are scrubbed, and sets its times.
    fn admit(&mut self, token: Token) -> Current {
        let now = Instant::now();
        let lifetime = token.lifetime.unwrap_or(ASSUMED_LIFETIME).min(MAX_LIFETIME);
        let end = now + lifetime;
        let secret = self.issued.iter().fold(token.secret.clone(), |secret, (old, _)| secret.also_hiding(old));
        self.issued.retain(|(old, end)| now < *end && old.expose() != token.secret.expose());
        if self.issued.len() == MAX_HIDDEN_TOKENS {
            self.issued.pop_front();
        }
        self.issued.push_back((token.secret, end));
        Current {
            secret,
            refresh_at: end - MAX_REFRESH_LEAD.min(lifetime / 2),
            usable_until: end - MAX_EXPIRY_LEAD.min(lifetime / 10),
        }
    }
}
