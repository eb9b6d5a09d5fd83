//! A call's place in its key's rates, and its part of the budget.
//!
//! - `estimate` says what to reserve before the call.
//! - `charge` says what it came to.
//! - `refusal` words the store's refusals.

mod charge;
mod estimate;
mod refusal;

use std::num::{NonZeroU32, NonZeroU64};

use tolmach_core::{Answer, Attempt, CallOptions, Destination, JobKind, Relay};
use tolmach_dialect::{Demands, Failure};
use tolmach_store::{Budget, Call, Limits, Permit};

use self::estimate::Size;
use crate::{ClientKey, KeyBudget, admission::Caller};

pub struct Account {
    permit: Permit,
    size: Size,
    destinations: Vec<Destination>,
}

impl Account {
    /// Reserves what a call may use.
    pub async fn open(
        caller: Caller<'_>,
        relay: &Relay,
        demands: &Demands,
        destinations: Vec<Destination>,
    ) -> Result<Self, Failure> {
        let size = Size::of(&*relay.request, demands);
        let call = match relay.request.endpoint().job {
            JobKind::Tokens => free_call(&caller),
            _ => Call {
                key: caller.name(),
                model: relay.model.as_deref(),
                limits: caller.key.map(limits).unwrap_or_default(),
                estimate: size.needed(&destinations),
                reserve: size.most(&destinations),
            },
        };
        Ok(Self { permit: permit(caller, call).await?, size, destinations })
    }

    /// Admits a request that costs nothing. It counts towards the rates, and is served when the budget is spent.
    pub async fn admit_free(caller: Caller<'_>) -> Result<Permit, Failure> {
        permit(caller, free_call(&caller)).await
    }

    pub fn call_options(&mut self) -> CallOptions {
        let permits = self.permit.take_provider_permits().map(|permits| permits as _);
        CallOptions { permits, estimate_usage: true, ..CallOptions::default() }
    }

    /// Gives back what was reserved, and charges the key for each attempt.
    pub fn settle(self, attempts: &[Attempt], answer: Option<&Answer>) {
        let unlisted = answer.filter(|_| attempts.is_empty()).and_then(charge::unlisted_attempt);
        let attempts = attempts.iter().chain(&unlisted);
        let costs: Vec<_> = attempts.filter_map(|it| charge::Cost::of(it, &self.size, &self.destinations)).collect();
        self.permit.settle(costs.iter().map(charge::Cost::as_charge));
    }
}

fn free_call<'a>(caller: &'a Caller<'_>) -> Call<'a> {
    let limits = caller.key.map(limits).unwrap_or_default();
    let limits = Limits { budget: None, tokens_per_minute: None, ..limits };
    Call { key: caller.name(), limits, ..Call::default() }
}

async fn permit(caller: Caller<'_>, call: Call<'_>) -> Result<Permit, Failure> {
    let admitted = caller.shared.platform.store.admit(call).await;
    admitted.map_err(|refused| refusal::failure(&refused, &call, caller.dialect))
}

fn limits(key: &ClientKey) -> Limits {
    Limits {
        requests_per_minute: key.rate.requests_per_minute.map(NonZeroU32::get),
        tokens_per_minute: key.rate.tokens_per_minute.map(NonZeroU64::get),
        concurrent: key.rate.concurrent.map(NonZeroU32::get),
        budget: key.budget.map(|KeyBudget { usd, tokens, per }| Budget { usd, tokens, per }),
    }
}
