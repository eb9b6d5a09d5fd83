//! The plan of a request that is still in its client's dialect. It is read into a job only if the choice depends on that.

use std::sync::Arc;

use tolmach_core::{CallOptions, Error, ErrorCode, EventStream, Job, JobKind, Profile, Relay, Result, time::Instant};

use super::{
    plan::{Plan, exclude_unsuitable},
    stream::stream,
    work::Work,
};
use crate::{
    Candidate, Choice,
    route::{JobUse, Route},
};

/// Starts a request. `name` is the model that the route's `PROVIDER/*` targets ask for.
pub(crate) fn relay(
    route: &Arc<Route>,
    name: Option<&str>,
    relay: &Relay,
    options: CallOptions,
) -> Result<EventStream> {
    let kind = relay.request.endpoint().job;
    let read = || relay.translate(&Arc::new(Profile::default())).map(|(job, _)| job);
    let job = match route.job_use {
        JobUse::None => Job::empty(kind),
        JobUse::Estimate => read().unwrap_or_else(|_| Job::empty(kind)),
        JobUse::Decide => read()?,
    };
    let mut plan = Plan::for_job(route, &Choice { job: &job, session: options.session.as_deref() }, name)?;
    if kind == JobKind::Tokens {
        return count(&plan, relay, options);
    }
    if route.job_use == JobUse::None
        && plan.upstreams.iter().any(|upstream| may_not_suit(&upstream.candidate, relay, plan.upstreams.len()))
        && let Ok(job) = read()
    {
        exclude_unsuitable(&mut plan.upstreams, &job);
    }
    if plan.has_choice()
        && let Some(id) = relay.request.stored_id()
    {
        plan.needs_stored = true;
        if let Some(holder) = route.holders.target_of(&id) {
            plan.upstreams.sort_by_key(|upstream| upstream.candidate.target.label != *holder);
        }
    }
    Ok(stream(plan, Work::Relay(relay.clone()), options))
}

/// Whether what the request holds could rule a candidate out. A lone provider's vendor is left to decide, unless the
/// operator has said what the model can do.
fn may_not_suit(candidate: &Candidate, relay: &Relay, upstreams: usize) -> bool {
    let lacks = |need: &&str| !candidate.profile.may(need, candidate.model());
    let limit = if upstreams > 1 { candidate.context_tokens() } else { candidate.configured_context_tokens() };
    let may_be_too_long = limit.is_some_and(|limit| relay.request.size() / 4 > limit);
    let is_judged = upstreams > 1 || candidate.configured_facts().is_some();
    may_be_too_long || (is_judged && relay.request.endpoint().may_need.iter().any(lacks))
}

/// Only the first choice's count is relayed, and only once. A caller that gets none asks by translation, which retries.
fn count(plan: &Plan, relay: &Relay, options: CallOptions) -> Result<EventStream> {
    let first = plan.upstreams.first().map(|upstream| &upstream.candidate);
    let first = first.filter(|first| first.free_at(Instant::now()).is_none());
    let first = first.ok_or_else(|| Error::new(ErrorCode::Unsupported, "the provider was told to wait"))?;
    Ok(first.member().provider.relay(Relay { model: first.asked.clone(), ..relay.clone() }, options))
}
