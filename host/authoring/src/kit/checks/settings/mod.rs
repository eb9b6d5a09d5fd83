//! Sends each setting on top of a case, and finds those that the adapter drops in silence.

mod list;
mod sent;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};
use tolmach_core::{ErrorCode, Job};

use self::{
    list::{SETTINGS, Setting},
    sent::Sent,
};
use crate::kit::{
    Case,
    answer::Outcome,
    case::Work,
    harness::{CALL_TIMEOUT, Harness, perform, within},
    vendor::Behaviors,
};

/// What came of the settings.
#[derive(Default)]
pub struct Findings {
    pub runs: usize,
    /// What is wrong, by the job and the setting.
    pub failures: BTreeMap<String, String>,
    /// The capabilities of those that were used.
    pub shown: BTreeSet<String>,
}

/// What decides which of an adapter's code a case runs. One case of each such kind is enough.
///
/// A case without exchanges has none, since only a vendor can see that a setting is used.
pub fn kind_of(case: &Case) -> Option<String> {
    let Work::Job(job) = &case.work else { return None };
    let is_raw = matches!(job, Job::Text(request) if request.raw_prompt.is_some());
    let kind = json!([job.kind(), job.model(), is_raw, case.provider_type, case.options]);
    (!case.exchanges.is_empty() && !case.expect.wants_error()).then(|| kind.to_string())
}

pub async fn check(harness: &mut Harness<'_>) -> Findings {
    let mut findings = Findings::default();
    let Work::Job(job) = &harness.case.work else { return findings };
    let runs_before = harness.runs;
    let capabilities = harness.provider.description().capabilities.clone();
    let declares = |capability: &str| capabilities.iter().any(|word| word == capability);
    for setting in SETTINGS.iter().filter(|it| it.job == job.kind() && it.needs.is_none_or(declares)) {
        match try_setting(harness, job, setting).await {
            Ok(Fate::Used) if setting.asks_for.is_none() => findings.shown.extend(declared(harness, setting)),
            Ok(_) => {}
            Err(why) => {
                let name = format!("`{}` of the job `{}`", setting.name, setting.job);
                let failure = format!("{name}, in the case \"{}\": {why}", harness.case.name);
                findings.failures.insert(name, failure);
            }
        }
    }
    findings.runs = harness.runs - runs_before;
    findings
}

/// The capabilities of the settings that a case itself shows: by its answer, or by its word if there is no vendor.
pub fn shown_by_case(harness: &Harness<'_>, outcome: &Outcome) -> Vec<String> {
    let Work::Job(job) = &harness.case.work else { return Vec::new() };
    let request = json!(job)[job.kind().as_str()].take();
    let answer = outcome.view();
    let is_shown = |setting: &&Setting| match setting.asks_for {
        Some(key) => !answer[key].is_null(),
        None => harness.case.exchanges.is_empty() && !request[setting.name].is_null(),
    };
    let own = SETTINGS.iter().filter(|setting| setting.job == job.kind());
    own.filter(is_shown).filter_map(|setting| declared(harness, setting)).collect()
}

fn declared(harness: &Harness<'_>, setting: &Setting) -> Option<String> {
    Some(setting.capability()).filter(|word| harness.provider.description().capabilities.contains(word))
}

enum Fate {
    Used,
    /// With a warning or an error.
    Declined,
}

async fn try_setting(harness: &mut Harness<'_>, job: &Job, setting: &Setting) -> Result<Fate, String> {
    let plain = Run::of(harness, changed(job, setting, None)?).await;
    let mut fate = None;
    for value in serde_json::from_str::<Vec<Value>>(setting.values).map_err(|error| error.to_string())? {
        let job = changed(job, setting, Some(&value))?;
        let tried = Run::of(harness, job.clone()).await;
        match tried.outcome.code() {
            Some(ErrorCode::AdapterCrashed | ErrorCode::Denied) => {
                let failure = tried.outcome.failure().unwrap_or_default();
                return Err(tried.outcome.with_output(format!("with {value}, {failure}")));
            }
            Some(ErrorCode::Unsupported | ErrorCode::InvalidRequest) => fate = Some(Fate::Declined),
            _ => {
                // Such as a form's boundary, or an id for each request.
                let noise = tried.sent.differences(&Run::of(harness, job).await.sent);
                if !tried.sent.differences(&plain.sent).is_subset(&noise) || tried.answers_for(setting, &plain) {
                    return Ok(Fate::Used);
                }
                if tried.warns_more_than(&plain) {
                    fate = Some(Fate::Declined);
                }
            }
        }
    }
    fate.ok_or_else(|| "it is dropped in silence; send it to the vendor, or give an `ignored-setting` warning".into())
}

/// The job with this value of a setting, or with none.
fn changed(job: &Job, setting: &Setting, value: Option<&Value>) -> Result<Job, String> {
    let change = || {
        let mut fields: Map<String, Value> = serde_json::from_value(json!(job)[job.kind().as_str()].take())?;
        fields.extend(serde_json::from_str::<Map<String, Value>>(setting.beside)?);
        fields.remove(setting.name);
        fields.extend(value.map(|value| (setting.name.into(), value.clone())));
        // A vendor's own field would win over the setting.
        fields.remove("extra");
        serde_json::from_value(json!({job.kind().as_str(): fields}))
    };
    change().map_err(|error| format!("the kit can't set it: {error}"))
}

struct Run {
    outcome: Outcome,
    sent: Sent,
}

impl Run {
    async fn of(harness: &mut Harness<'_>, job: Job) -> Self {
        harness.begin(Behaviors::new());
        let outcome = perform(&harness.provider, Work::Job(job), within(CALL_TIMEOUT), |_| {}).await;
        Self { outcome, sent: Sent::new(&harness.vendor.received()) }
    }

    fn warns_more_than(&self, plain: &Self) -> bool {
        self.outcome.answer.warnings.iter().any(|it| !plain.outcome.answer.warnings.contains(it))
    }

    /// Whether the answer shows the setting, though the vendor was told nothing of it.
    fn answers_for(&self, setting: &Setting, plain: &Self) -> bool {
        let view = self.outcome.view();
        let plain = plain.outcome.view();
        let is_changed = ["text", "embeddings", "media", "ranking"].into_iter().any(|key| view[key] != plain[key]);
        self.outcome.error.is_none() && (is_changed || setting.asks_for.is_some_and(|key| !view[key].is_null()))
    }
}
