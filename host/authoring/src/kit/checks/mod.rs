//! The checks, and the order in which they run.

mod cancel;
mod evidence;
mod offline;
mod settings;
mod variants;

use std::collections::{BTreeMap, BTreeSet};

use futures_util::{StreamExt, stream};
use serde_json::Value;
use tokio::time::Instant;
use tolmach_core::{ErrorCode, JobKind};
use tolmach_sandbox::{Adapter, Description};

use self::variants::{Expected, Variant};
use crate::kit::{
    Case, Check, Report,
    answer::Outcome,
    harness::{self, CALL_TIMEOUT, Harness},
    pattern::{check_match, common_pattern},
    vendor::{Behaviors, framing::UNKNOWN_FIELD},
};

/// Cases mostly wait, for a stalled vendor or between polls.
const MAX_CONCURRENT_CASES: usize = 8;

/// How finely bodies are cut and split.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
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
    let mut kinds = BTreeSet::new();
    let results = cases.iter().map(|case| {
        let long = variants::long(case).filter(|_| !has_long);
        has_long |= long.is_some();
        let tries_settings = settings::kind_of(case).is_some_and(|kind| kinds.insert(kind));
        run_case(adapter, case, Plan { depth, long, tries_settings })
    });
    let mut results = stream::iter(results).buffered(MAX_CONCURRENT_CASES);
    let mut each_setting = Check::new("each setting is used or warned of");
    let mut dropped = BTreeMap::new();
    while let Some(CaseResult { check, declared, shown, settings }) = results.next().await {
        report.checks.push(check);
        report.declared.extend(declared);
        report.shown.extend(shown.into_iter().chain(settings.shown));
        each_setting.runs += settings.runs;
        dropped.extend(settings.failures);
    }
    each_setting.failures.extend(dropped.into_values());
    report.checks.extend(Some(each_setting).filter(|check| check.runs > 0));

    let mut claims = Check::new("what the adapter declares");
    let kind = |claim: &str| if JobKind::ALL.iter().any(|job| job.as_str() == claim) { "job" } else { "capability" };
    let unshown = report.declared.difference(&report.shown);
    claims.failures.extend(unshown.map(|claim| format!("no case shows the {} `{claim}`", kind(claim))));
    report.checks.push(claims);
    report
}

fn claims(description: &Description) -> Vec<String> {
    // A subset of schemas is the host's to apply, so there is nothing for the adapter to show.
    let abilities = description.capabilities.iter().filter(|word| !word.starts_with(tolmach_core::capability::SCHEMAS));
    description.jobs.iter().map(ToString::to_string).chain(abilities.cloned()).collect()
}

/// What is derived from one case.
struct Plan {
    depth: Depth,
    long: Option<Variant>,
    tries_settings: bool,
}

#[derive(Default)]
struct CaseResult {
    check: Check,
    declared: Vec<String>,
    shown: BTreeSet<String>,
    settings: settings::Findings,
}

async fn run_case(adapter: &Adapter, case: &Case, plan: Plan) -> CaseResult {
    let mut result = CaseResult { check: Check::new(&case.name), ..CaseResult::default() };
    let tried = async {
        if case.expect.is_empty() {
            return Err("the case has no `expect`".into());
        }
        let settings = harness::settings(adapter, case).await?;
        if !case.expect.problems.is_empty() {
            return offline::refuses(adapter, &settings, &case.expect.problems).await;
        }
        let mut harness = Harness::new(adapter, case, settings).await?;
        result.declared = claims(harness.provider.description());
        let tried = result.run(&mut harness, plan).await;
        result.check.runs = harness.runs - result.settings.runs;
        tried
    };
    let tried = tried.await;
    result.check.failures.extend(tried.err());
    result
}

impl CaseResult {
    async fn run(&mut self, harness: &mut Harness<'_>, plan: Plan) -> Result<(), String> {
        let started = Instant::now();
        let outcome = as_written(harness).await?;
        let elapsed = started.elapsed();
        let requests = harness.vendor.received();
        self.check.output = outcome.output();
        self.shown = evidence::hazards(harness.case, &outcome);
        let baseline = Baseline::new(&outcome, &as_written(harness).await?);
        if outcome.error.is_none() {
            self.shown.extend(evidence::claims(harness, &outcome, &requests).await);
            self.shown.extend(settings::shown_by_case(harness, &outcome));
        }
        if plan.tries_settings {
            self.settings = settings::check(harness).await;
        }

        let mut failed = Vec::new();
        for variant in variants::derive(harness.case, plan.depth, elapsed).into_iter().chain(plan.long) {
            if !failed.contains(&variant.kind) {
                harness.begin(variant.behaviors);
                if let Err(why) = baseline.compare(&harness.call(variant.time).await, variant.expected) {
                    self.check.failures.push(format!("{}: when {}, {why}", variant.kind, variant.description));
                    failed.push(variant.kind);
                }
            }
        }
        if outcome.error.is_none() {
            self.shown.extend(cancel::check(harness, &baseline).await.map_err(|why| format!("cancelled: {why}"))?);
        }
        Ok(())
    }
}

/// Runs a case with no variation, and checks its requests and its answer.
async fn as_written(harness: &mut Harness<'_>) -> Result<Outcome, String> {
    harness.begin(Behaviors::new());
    let outcome = harness.call(CALL_TIMEOUT).await;
    check_call(harness, &outcome).map_err(|why| outcome.with_output(why))?;
    Ok(outcome)
}

fn check_call(harness: &Harness<'_>, outcome: &Outcome) -> Result<(), String> {
    let requests = harness.vendor.received();
    let exchanges = &harness.case.exchanges;
    for (number, (exchange, request)) in (1..).zip(exchanges.iter().zip(&requests)) {
        exchange.check(request, &harness.base_url).map_err(|why| format!("request {number}: {why}"))?;
    }
    if let Some(request) = requests.get(exchanges.len()) {
        return Err(format!("the adapter also sent `{request}`, for which the case has no exchange"));
    }
    harness.case.expect.check(outcome)?;
    match exchanges.get(requests.len()) {
        Some(exchange) => Err(format!("the adapter never sent `{}`", exchange.target)),
        None => Ok(()),
    }
}

/// What a case gives each time that it runs as written.
struct Baseline {
    view: Value,
    content: Value,
}

impl Baseline {
    fn new(first: &Outcome, second: &Outcome) -> Self {
        let mut view = common_pattern(&first.view(), &second.view()).unwrap_or_default();
        // Its message may quote what the vendor sent, and its attempts hold times.
        view["error"] = first.code().map_or(Value::Null, |code| serde_json::json!({"code": code}));
        Self { view, content: common_pattern(&first.content(), &second.content()).unwrap_or_default() }
    }

    fn compare(&self, outcome: &Outcome, expected: Expected) -> Result<(), String> {
        let names = |codes: &[ErrorCode]| codes.iter().map(|code| format!("`{code}`")).collect::<Vec<_>>().join(" or ");
        let lacks_unknown =
            || outcome.relayed().is_some() && !outcome.view()["relayed"].to_string().contains(UNKNOWN_FIELD);
        let compared = match (expected, outcome.code().zip(outcome.failure())) {
            (Expected::Same | Expected::Passed, Some((_, failure))) if self.view["error"].is_null() => Err(failure),
            (Expected::Passed, None) if lacks_unknown() => Err("the client did not get the unknown field".into()),
            (Expected::Same | Expected::Passed, _) => check_match(&self.view, &outcome.view(), "answer"),
            (Expected::Failure(codes), Some((code, _))) if codes.contains(&code) => Ok(()),
            (Expected::Failure(codes), Some((_, failure))) => Err(format!("{failure}; {} is due", names(codes))),
            (Expected::Failure(codes), None) => check_match(&self.content, &outcome.content(), "answer")
                .map_err(|why| format!("the call succeeded, though {why}; {} is due", names(codes))),
        };
        compared.map_err(|why| outcome.with_output(why))
    }
}
