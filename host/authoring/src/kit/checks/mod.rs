//! The checks, and the order in which they run.

mod cancel;
mod evidence;
mod offline;
mod variants;

use std::collections::BTreeSet;

use futures_util::{StreamExt, stream};
use serde_json::Value;
use tokio::time::Instant;
use tolmach_core::{ErrorCode, JobKind};
use tolmach_sandbox::{Adapter, Description};

use self::variants::{Due, Variant};
use crate::kit::{
    Case, Check, Report,
    answer::Outcome,
    pattern::{agreed, fit},
    rig::{self, PATIENCE, Rig},
};

/// Cases mostly wait, for a stalled vendor or between polls.
const CASES_AT_ONCE: usize = 8;

/// How finely bodies are cut and split.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Depth {
    /// Around and inside each event.
    #[default]
    Usual,
    /// At every byte.
    Exhaustive,
}

/// Runs the whole kit over an adapter. Pieces of bodies arrive most exactly on a runtime with one thread.
pub async fn check(adapter: &Adapter, cases: &[Case], depth: Depth) -> Report {
    let mut report = Report::default();
    let (offline, description) = offline::check(adapter, cases).await;
    report.checks.push(offline);
    report.declared.extend(description.iter().flat_map(claims));

    let mut has_long = false;
    let trials = cases.iter().map(|case| {
        let long = variants::long(case).filter(|_| !has_long);
        has_long |= long.is_some();
        try_case(adapter, case, depth, long)
    });
    let mut trials = stream::iter(trials).buffered(CASES_AT_ONCE);
    while let Some(Trial { check, declared, shown }) = trials.next().await {
        report.checks.push(check);
        report.declared.extend(declared);
        report.shown.extend(shown);
    }

    let mut claims = Check::new("what the adapter declares");
    let kind = |claim: &str| if JobKind::ALL.iter().any(|job| job.as_str() == claim) { "job" } else { "capability" };
    let unshown = report.declared.difference(&report.shown);
    claims.failures.extend(unshown.map(|claim| format!("no case shows the {} `{claim}`", kind(claim))));
    report.checks.push(claims);
    report
}

fn claims(description: &Description) -> Vec<String> {
    description.jobs.iter().map(ToString::to_string).chain(description.capabilities.clone()).collect()
}

#[derive(Default)]
struct Trial {
    check: Check,
    declared: Vec<String>,
    shown: BTreeSet<String>,
}

async fn try_case(adapter: &Adapter, case: &Case, depth: Depth, long: Option<Variant>) -> Trial {
    let mut trial = Trial { check: Check::new(&case.name), ..Trial::default() };
    let tried = async {
        if case.expect.is_empty() {
            return Err("the case has no `expect`".into());
        }
        let settings = rig::settings(adapter, case).await?;
        if !case.expect.problems.is_empty() {
            return offline::refuses(adapter, &settings, &case.expect.problems).await;
        }
        let mut rig = Rig::new(adapter, case, settings).await?;
        trial.declared = claims(rig.provider.description());
        let tried = trial.run(&mut rig, depth, long).await;
        trial.check.runs = rig.runs;
        tried
    };
    let tried = tried.await;
    trial.check.failures.extend(tried.err());
    trial
}

impl Trial {
    async fn run(&mut self, rig: &mut Rig<'_>, depth: Depth, long: Option<Variant>) -> Result<(), String> {
        let started = Instant::now();
        let outcome = as_written(rig).await?;
        let (elapsed, requests) = (started.elapsed(), rig.vendor.received());
        self.shown = evidence::hazards(rig.case, &outcome);
        let baseline = Baseline::new(&outcome, &as_written(rig).await?);
        if outcome.error.is_none() {
            self.shown.extend(evidence::claims(rig, &outcome, &requests).await);
        }

        let mut failed = Vec::new();
        for variant in variants::derive(rig.case, depth, elapsed).into_iter().chain(long) {
            if !failed.contains(&variant.kind) {
                rig.begin(|index| variant.play(index));
                if let Err(why) = baseline.judge(&rig.call(variant.time).await, variant.due) {
                    self.check.failures.push(format!("{}: when {}, {why}", variant.kind, variant.story));
                    failed.push(variant.kind);
                }
            }
        }
        if outcome.error.is_none() {
            self.shown.extend(cancel::check(rig, &baseline).await.map_err(|why| format!("cancelled: {why}"))?);
        }
        Ok(())
    }
}

/// Runs a case with no variation, and checks its requests and its answer.
async fn as_written(rig: &mut Rig<'_>) -> Result<Outcome, String> {
    rig.begin(|_| None);
    let outcome = rig.call(PATIENCE).await;
    let (requests, exchanges) = (rig.vendor.received(), &rig.case.exchanges);
    for (number, (exchange, request)) in (1..).zip(exchanges.iter().zip(&requests)) {
        exchange.check(request, &rig.base_url).map_err(|why| format!("request {number}: {why}"))?;
    }
    if let Some(request) = requests.get(exchanges.len()) {
        return Err(format!("the adapter also sent `{request}`, for which the case has no exchange"));
    }
    rig.case.expect.check(&outcome)?;
    match exchanges.get(requests.len()) {
        Some(exchange) => Err(format!("the adapter never sent `{}`", exchange.target)),
        None => Ok(outcome),
    }
}

/// What a case gives each time that it runs as written.
struct Baseline {
    view: Value,
    essence: Value,
}

impl Baseline {
    fn new(first: &Outcome, second: &Outcome) -> Self {
        let mut view = agreed(&first.view(), &second.view()).unwrap_or_default();
        // Its message may quote what the vendor sent, and its attempts hold times.
        view["error"] = first.code().map_or(Value::Null, |code| serde_json::json!({"code": code}));
        Self { view, essence: agreed(&first.essence(), &second.essence()).unwrap_or_default() }
    }

    fn judge(&self, outcome: &Outcome, due: Due) -> Result<(), String> {
        let names = |codes: &[ErrorCode]| codes.iter().map(|code| format!("`{code}`")).collect::<Vec<_>>().join(" or ");
        match (due, outcome.code().zip(outcome.failure())) {
            (Due::Same, Some((_, failure))) if self.view["error"].is_null() => Err(failure),
            (Due::Same, _) => fit(&self.view, &outcome.view(), "answer"),
            (Due::Failure(codes), Some((code, _))) if codes.contains(&code) => Ok(()),
            (Due::Failure(codes), Some((_, failure))) => Err(format!("{failure}; {} is due", names(codes))),
            (Due::Failure(codes), None) => fit(&self.essence, &outcome.essence(), "answer")
                .map_err(|why| format!("the call succeeded, though {why}; {} is due", names(codes))),
        }
    }
}
