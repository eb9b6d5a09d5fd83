//! The jobs that have one short result.

use std::sync::Arc;

use tolmach_core::{CallOptions, Job, JobKind, Model, Request, Result, TokenCount, Usage};
use tolmach_edge_protocol::{self as protocol, Reply};
use tolmach_policy::{Issuer, Lifter};

use super::{
    Setup,
    session::{Session, Stop, out_of_turn},
};

/// The vendor's models, or the configured ones if the adapter lists none.
pub async fn models(setup: Arc<Setup>, options: CallOptions) -> Result<Vec<Model>> {
    const JOB: JobKind = JobKind::Models;
    let profile = &setup.terms.profile;
    if !profile.jobs.contains(&JOB) {
        return Ok(profile.with_configured_models(Vec::new()));
    }
    let budget = setup.terms.limits.budget(JOB, 0, 0);
    let session = Session::new(setup.clone(), JOB, None, budget, options);
    run(session, protocol::Request::Models, |reply, mut lifter| {
        let Reply::Models(listed) = reply else { return Err(out_of_turn().into()) };
        let listed = listed.map_err(|failure| Stop::reported(lifter.failure(failure)))?;
        listed.into_iter().map(|model| Ok(lifter.model(model, profile)?)).collect()
    })
    .await
}

pub async fn count_tokens(setup: Arc<Setup>, request: Request, options: CallOptions) -> Result<TokenCount> {
    const JOB: JobKind = JobKind::Tokens;
    let mut job = Job::Text(request);
    let budget = setup.terms.admit(JOB, &mut job)?;
    let Job::Text(request) = job else { return Err(out_of_turn()) };
    let model = request.model.clone();
    let issuer = Issuer::new(&setup.terms, setup.key.clone(), model.as_deref());
    let request = setup.terms.prepare_count(request, &issuer, &setup.lessons.about(model.as_deref()))?;
    let session = Session::new(setup.clone(), JOB, model.clone(), budget, options);
    run(session, protocol::Request::Tokens(request), |reply, mut lifter| {
        let Reply::Tokens(counted) = reply else { return Err(out_of_turn().into()) };
        let tokens = counted.map_err(|failure| Stop::reported(lifter.failure(failure)))?;
        Ok(TokenCount { tokens: Lifter::tokens(tokens), estimated: false })
    })
    .await
}

async fn run<T>(
    mut session: Session,
    request: protocol::Request,
    read: impl FnOnce(Reply, Lifter) -> Result<T, Stop>,
) -> Result<T> {
    let reply = session.start(request).await;
    match reply.and_then(|reply| read(reply, Lifter::new(session.budget.output_bytes))) {
        Ok(value) => Ok(value),
        Err(stop) => Err(session.fail(stop, Usage::default()).await.0),
    }
}
