//! Holds a call to its key's limits, and charges the key for it.
//!
//! - `models` decides which models a key may use.
//! - `owners` keeps what vendors store for one key from the others.
//! - The platform's [`Account`] keeps its rates and its budget.

mod models;
mod owners;

use std::sync::Arc;

use tolmach_core::{Answer, Attempt, CallOptions, Relay};
use tolmach_dialect::{Api, Demands, Dialect, Failure};

use self::owners::Claim;
pub use self::{models::may_use, owners::Owners};
use crate::{
    ClientKey,
    platform::Account,
    server::{Generation, Shared},
};

/// Who asks, and of which server.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub shared: &'a Shared,
    pub current: &'a Generation,
    /// Absent if the server has no keys.
    pub key: Option<&'a ClientKey>,
    pub dialect: Dialect,
}

/// A call that is under way, with its place in the key's rates and its part of the budget.
pub struct Admission {
    account: Account,
    claim: Option<Claim>,
}

impl Caller<'_> {
    /// Whether anything depends on a request's [`Demands`], which take another pass over its body.
    pub fn needs_demands(self, api: Api) -> bool {
        let may_refer =
            matches!(api, Api::Responses | Api::ResponsesCompact | Api::ResponsesInputTokens | Api::Messages);
        self.key.is_some_and(ClientKey::limits_calls) || (may_refer && self.has_neighbours())
    }

    /// Admits a call to a model.
    pub async fn admit(self, relay: &Relay, demands: &Demands) -> Result<Box<Admission>, Failure> {
        let provider = &*self.current.backend.provider;
        let job = relay.request.endpoint().job;
        let model = relay.model.as_deref();
        let destinations = provider.destinations(model, job);
        if let Some(key) = self.key {
            // A name that leads nowhere is refused like any other, so that a key can't find out what else is served.
            models::check(key, provider, model, job, destinations.as_deref().unwrap_or_default(), demands)?;
        }
        let destinations = destinations.map_err(|error| self.dialect.failure(&error))?;
        let owners = self.has_neighbours().then_some(&self.shared.owners);
        if let Some(owners) = owners {
            owners.check(self.name(), &demands.stored_ids)?;
        }

        let account = Account::open(self, relay, demands, destinations).await?;
        let claim = owners.map(|owners| Claim::new(Arc::clone(owners), self.name(), demands.is_thread));
        Ok(Box::new(Admission { account, claim }))
    }

    /// The name under which a client's session is routed, so that it can't move or follow another key's.
    pub fn own_session(self, session: String) -> String {
        match self.key {
            Some(key) => format!("{}\n{session}", key.name),
            None => session,
        }
    }

    pub fn name(&self) -> &str {
        self.key.map_or("", |key| &key.name)
    }

    fn has_neighbours(self) -> bool {
        self.current.config.keys.len() > 1
    }
}

impl Admission {
    /// How the call is made, as far as its admission decides.
    pub fn call_options(&mut self) -> CallOptions {
        self.account.call_options()
    }

    /// Gives back what was reserved, and charges the key for each attempt.
    pub fn settle(self, attempts: &[Attempt], answer: Option<&Answer>) {
        if let Some((claim, answer)) = self.claim.zip(answer) {
            claim.record(answer);
        }
        self.account.settle(attempts, answer);
    }
}

/// `PROVIDER/MODEL`, or the provider alone if the model is not known.
pub fn label(provider: &str, model: Option<&str>) -> String {
    model.map_or_else(|| provider.into(), |model| [provider, "/", model].concat())
}
