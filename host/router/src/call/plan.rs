//! The upstreams of a call, in order.

use std::sync::Arc;

use tolmach_core::{Error, ErrorCode, Job, JobKind, Result};

use super::upstream::{Pool, Upstream};
use crate::{
    route::Route,
    strategy::{Candidate, Choice},
};

/// Every place that a call may go. `name` is the model that the route's `PROVIDER/*` targets ask for.
pub(crate) struct Plan {
    pub(super) route: Arc<Route>,
    pub(super) upstreams: Vec<Upstream>,
    /// Whether the call refers to something that only one provider holds.
    pub(super) needs_stored: bool,
}

impl Plan {
    /// Those that are known not to suit the job are excluded already.
    pub fn for_job(route: &Arc<Route>, choice: &Choice<'_>, name: Option<&str>) -> Result<Self> {
        let mut plan = Self::for_count(route, choice, name)?;
        for target in route.escalation.iter().flat_map(|escalation| &escalation.targets) {
            plan.upstreams.push(Upstream::new(Candidate::new(target, choice.job.kind(), name)?, Pool::Escalation));
        }
        exclude_unsuitable(&mut plan.upstreams, choice.job);
        Ok(plan)
    }

    /// A count of tokens never escalates: it is not worth letting a prompt out for.
    pub fn for_count(route: &Arc<Route>, choice: &Choice<'_>, name: Option<&str>) -> Result<Self> {
        let mut primary = route.ranked(choice, name)?;
        if let Some(moved_to) = choice.session.and_then(|session| route.moves.target_of(session)) {
            primary.sort_by_key(|candidate| candidate.target.label != *moved_to);
        }
        let mut upstreams: Vec<_> = primary.into_iter().map(|it| Upstream::new(it, Pool::Primary)).collect();
        if let Some(target) = &route.last_resort {
            upstreams.push(Upstream::new(Candidate::new(target, choice.job.kind(), name)?, Pool::LastResort));
        }
        if upstreams.is_empty() {
            return Err(Error::new(ErrorCode::Unsupported, "the route's strategy leaves no provider for this request"));
        }
        Ok(Self { route: route.clone(), upstreams, needs_stored: false })
    }

    /// Whether the upstreams are of more than one provider.
    pub(super) fn has_choice(&self) -> bool {
        self.upstreams.windows(2).any(|pair| !Arc::ptr_eq(pair[0].candidate.member(), pair[1].candidate.member()))
    }

    pub fn for_models(route: &Arc<Route>) -> Result<Self> {
        let upstream = |target| Ok(Upstream::new(Candidate::new(target, JobKind::Models, None)?, Pool::Primary));
        let upstreams = route.primary.iter().map(upstream).collect::<Result<_>>()?;
        Ok(Self { route: route.clone(), upstreams, needs_stored: false })
    }
}

pub(super) fn exclude_unsuitable(upstreams: &mut [Upstream], job: &Job) {
    let needs = job.needs();
    let has_limit = upstreams.iter().any(|upstream| upstream.candidate.context_tokens().is_some());
    let tokens = if has_limit && job.kind() == JobKind::Text { job.rough_tokens() } else { 0 };
    for upstream in upstreams.iter_mut() {
        let candidate = &upstream.candidate;
        if let Err(error) = candidate.profile.admit(job.kind(), &needs, candidate.model()) {
            upstream.exclude(error);
        } else if let Some(limit) = candidate.configured_context_tokens().filter(|&limit| tokens / 2 > limit) {
            let message = format!("the prompt has about {tokens} tokens, and the model reads {limit}");
            upstream.exclude(Error::new(ErrorCode::ContextLength, message));
        }
    }
    // The count is a guess. Where it is near a model's limit, the vendor decides, but only after larger models.
    upstreams.sort_by_key(|it| (it.pool, it.candidate.context_tokens().is_some_and(|limit| tokens > limit)));
}
