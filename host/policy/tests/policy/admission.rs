use serde_json::{Value, json};
use tolmach_core::{ErrorCode, Job, JobKind, Profile};
use tolmach_policy::{Limits, Terms};

fn terms() -> Terms {
    let profile =
        Profile { provider_type: "acme".into(), kind: "wire".into(), jobs: JobKind::ALL.into(), ..Profile::default() };
    Terms {
        profile: profile.into(),
        defaults: Default::default(),
        limits: Limits { input_mib: Some(1), ..Limits::default() },
        account: None,
        origin: None,
    }
}

/// Jobs of every kind, with `~` in each place that holds text and `extra` in each that holds one.
fn jobs(extra: Value) -> Vec<String> {
    let custom = json!({"custom": {"kind": "~", "data": "~"}});
    let media = |source: &Value| json!({"media_type": "~", "source": source, "name": "~", "extra": extra});
    let media = [media(&json!({"bytes": "AAAA"})), media(&json!({"url": "~"})), media(&custom)];
    let output = json!([{"text": "~"}, {"media": media[0]}, custom]);
    let bodies = [
        json!({"text": "~"}),
        json!({"reasoning": "~"}),
        json!({"media": media[1]}),
        json!({"tool_call": {"id": "~", "name": "~", "arguments": "~"}}),
        json!({"tool_result": {"call_id": "~", "name": "~", "output": output, "is_error": false}}),
        custom.clone(),
    ];
    let citations = json!([{"url": "~", "title": "~", "quote": "~", "extra": extra}]);
    let replay = json!({"issuer": "", "data": "~"});
    let parts = bodies.map(|body| json!({"body": body, "citations": citations, "replay": replay, "extra": extra}));
    let tools = json!([{"name": "~", "description": "~", "parameters": {"title": "~"}, "extra": extra}, custom]);
    let schema = json!({"json_schema": {"name": "~", "description": "~", "schema": {"title": "~"}}});
    let jobs = [
        json!({"text": {
            "model": "~", "messages": [{"role": "user", "parts": parts, "extra": extra}], "prefill": "~", "stop": ["~"],
            "tools": tools, "tool_choice": {"named": "~"}, "response_format": schema, "reasoning_effort": "~",
            "extra": extra,
        }}),
        json!({"text": {"raw_prompt": "~", "tool_choice": custom, "response_format": custom}}),
        json!({"speech": {
            "text": "~", "voice": "~", "format": "~", "language": "~", "instructions": "~", "extra": extra,
        }}),
        json!({"transcription": {"audio": media[0], "language": "~", "prompt": "~", "extra": extra}}),
        json!({"image": {"prompt": "~", "inputs": media, "quality": "~", "format": "~", "extra": extra}}),
        json!({"embedding": {"inputs": ["~"], "purpose": "~", "extra": extra}}),
    ];
    jobs.iter().map(Value::to_string).collect()
}

fn admit(job: &str) -> tolmach_core::Result<Job> {
    let mut job: Job = serde_json::from_str(job).unwrap();
    terms().admit(job.kind(), &mut job)?;
    Ok(job)
}

#[test]
fn another_vendors_extra_is_dropped_wherever_it_stands() {
    let own = jobs(json!({"acme": 1, "acme/x": 2, "tolmach/x": 3}));
    let mixed = jobs(json!({"acme": 1, "acme/x": 2, "tolmach/x": 3, "other": 4, "other/acme": "x".repeat(2 << 20)}));
    for (own, mixed) in own.iter().zip(mixed) {
        assert!(admit(&mixed).unwrap() == serde_json::from_str(own).unwrap(), "{own}");
    }
}

#[test]
fn the_adapters_kind_names_an_extra_everywhere_but_on_the_job_itself() {
    for job in jobs(json!({"wire/x": 1})) {
        let mut expected: Job = serde_json::from_str(&job).unwrap();
        expected.extra_mut().clear();
        assert_eq!(admit(&job).unwrap(), expected);
    }
}

#[test]
fn every_place_in_a_job_counts_toward_the_limit_on_input() {
    let large = "A".repeat(1_500_000);
    for job in jobs(json!({"acme/~": "~"})) {
        admit(&job).unwrap();
        for (at, _) in job.match_indices('~').chain(job.match_indices("AAAA")) {
            let (before, after) = job.split_at(at);
            let Err(error) = admit(&[before, &large, after].concat()) else { panic!("not counted: {before}") };
            assert!(error.code == ErrorCode::InvalidRequest && error.message.contains("limits.input_mib"), "{error}");
        }
    }
}

#[test]
fn an_adapter_gets_its_models_facts_and_never_a_callers() {
    let mut terms = terms();
    let facts = serde_json::from_value(json!({"family": "acme"})).unwrap();
    std::sync::Arc::make_mut(&mut terms.profile).models.insert("known".into(), facts);
    for (model, expected) in [("known", Some(json!("acme"))), ("other", None)] {
        let mut job = Job::Text(tolmach_core::Request::prompt("?").model(model));
        job.extra_mut().insert("tolmach/model".into(), json!({"family": "forged"}).into());
        terms.admit(JobKind::Text, &mut job).unwrap();
        let facts = job.extra_mut().get("tolmach/model").map(|facts| facts.parse::<Value>().unwrap());
        assert_eq!(facts.map(|facts| facts["family"].clone()), expected);
    }
}
