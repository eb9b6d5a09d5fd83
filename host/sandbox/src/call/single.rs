//! The jobs that have one short result.

use std::pin::pin;

use tolmach_core::{CallOptions, Error, Job, JobKind, Model, Request, Result, TokenCount, Usage};
use tolmach_policy::{Issuer, Lifter, violation, wit::common::Failure};
use tracing::Instrument;

use super::session::{Session, span, supervise};
use crate::provider::Setup;

pub async fn models(setup: &Setup, options: CallOptions) -> Result<Vec<Model>> {
    const JOB: JobKind = JobKind::Models;
    setup.terms.profile.admit(JOB, &[], None)?;
    let (session, mut worker) = Session::open(setup, JOB, None, setup.settings.limits.budget(JOB, 0, 0), options);
    let work = async {
        let (instance, _) = session.begin(&mut worker).await?;
        let function = exported(&setup.adapter.0.exports.models)?.bind(&mut worker.guest, &instance)?;
        let listed = worker.guest.call(function, (setup.config.clone(),)).await?;
        let mut lifter = Lifter::new(session.budget.output_bytes);
        let listed = listed.map_err(|failure| failed(&session, failure))?;
        listed.into_iter().map(|model| lifter.model(model, &setup.terms.profile)).collect()
    };
    let span = span(setup, JOB);
    let outcome = supervise(&setup.adapter, pin!(work), session.interruption()).instrument(span.clone()).await;
    span.in_scope(|| session.close(worker, outcome, Usage::default())).map(|(models, _)| models)
}

pub async fn count_tokens(setup: &Setup, request: Request, options: CallOptions) -> Result<TokenCount> {
    const JOB: JobKind = JobKind::Tokens;
    let mut job = Job::Text(request);
    let budget = setup.terms.admit(JOB, &mut job)?;
    let (session, mut worker) = Session::open(setup, JOB, job.model().map(Into::into), budget, options);
    let work = async {
        let (instance, key) = session.begin(&mut worker).await?;
        let Job::Text(request) = job else { return Err(violation("the job changed its kind")) };
        let model = session.model.as_deref();
        let issuer = Issuer::new(&setup.terms, key, model);
        let request = setup.terms.prepare_count(request, &issuer, &setup.lessons.about(model))?;
        let function = exported(&setup.adapter.0.exports.tokens)?.bind(&mut worker.guest, &instance)?;
        let counted = worker.guest.call(function, (setup.config.clone(), request)).await?;
        counted.map_err(|failure| failed(&session, failure))
    };
    let span = span(setup, JOB);
    let outcome = supervise(&setup.adapter, pin!(work), session.interruption()).instrument(span.clone()).await;
    let (tokens, _) = span.in_scope(|| session.close(worker, outcome, Usage::default()))?;
    Ok(TokenCount { tokens: Lifter::tokens(tokens), estimated: false })
}

pub fn exported<T>(export: &Option<T>) -> Result<&T> {
    export.as_ref().ok_or_else(|| violation("it claims a job that it does not export"))
}

fn failed(session: &Session, failure: Failure) -> Error {
    let mut error = Lifter::new(session.budget.output_bytes).failure(failure);
    session.client.with_gate(|gate| gate.explain(&mut error));
    error
}
