//! An embedder can see what an adapter did, and its logs show no prompt and no key.

use std::{env, fs, process::Command, sync::Mutex};

use serde_json::json;
use tolmach::{Auth, ErrorCode, Provider, Proxies, Request, SigV4};
use tolmach_mock::{CANARY_KEY, MockVendor};
use tracing::Level;

use crate::{
    keys::mirror,
    rig::{Rig, fetch, ok},
};

#[tokio::test]
async fn each_call_reports_its_fuel_memory_requests_and_denials() {
    let rig = Rig::new(ok).await;
    let answer = rig.provider.generate(Request::prompt("ping")).answer().await.unwrap();
    let report = answer.attempts[0].sandbox.as_ref().unwrap();
    assert!((1000..1_000_000).contains(&report.fuel) && (1 << 16..4 << 20).contains(&report.peak_memory), "{report:?}");
    assert_eq!((report.requests, report.denials.len()), (1, 0));
}

#[tokio::test]
async fn a_panics_message_is_reported_without_the_key() {
    let rig = Rig::new(ok).await;
    let panic =
        |printed: &str, message: &str| rig.fails(json!({"panic": [printed, message]}), ErrorCode::AdapterCrashed, "");
    let output = |error: &tolmach::Error| error.attempts[0].sandbox.clone().unwrap().output;

    let error = panic("\x1b[2J\rfirst", &format!("it's \"{CANARY_KEY}\"")).await;
    assert!(output(&error).starts_with("\\u{1b}[2J\\rfirst\n") && output(&error).contains("it's \"***"), "{error:?}");
    assert!(!format!("{error} {}", json!(error)).contains("first"));

    // What is shown begins in the middle of one of these.
    let error = panic(&CANARY_KEY.repeat(400), "").await;
    assert!(output(&error).lines().next().unwrap().chars().all(|letter| letter == '*'), "{error:?}");
}

/// `tracing` remembers for the whole process who listens to a span, so a test beside this one could switch it off.
#[test]
fn g33_a_trace_of_everything_holds_no_key_and_no_prompt() {
    let arguments = ["--ignored", "--exact", "visibility::trace_everything"];
    let output = Command::new(env::current_exe().unwrap()).args(arguments).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && printed.contains("1 passed"), "{printed}");
}

#[tokio::test]
#[ignore = "g33 runs it in a process of its own"]
async fn trace_everything() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let subscriber = tracing_subscriber::fmt().with_max_level(Level::TRACE).with_ansi(false);
    let subscriber = subscriber.with_writer(Mutex::new(file.reopen().unwrap()));
    tracing::subscriber::set_global_default(subscriber.finish()).unwrap();

    let sigv4 = Auth::SigV4(SigV4 { service: "bedrock".into(), region: Some("eu-west-1".into()) });
    let schemes = [
        (Auth::Bearer, CANARY_KEY.into()),
        (Auth::Query("code".into()), CANARY_KEY.into()),
        (sigv4, [CANARY_KEY; 3].join(":")),
    ];
    for (auth, key) in schemes {
        for vendor in [MockVendor::start(mirror(401)), MockVendor::start_tls(&["127.0.0.1"], mirror(401))] {
            let rig = Rig::around(vendor, Proxies::None, |settings, _| {
                settings.grant.auth = auth.clone();
                settings.key = Some(std::sync::Arc::new(key.parse::<tolmach::Secret>().unwrap()));
            })
            .await;
            rig.fails(json!("a private prompt"), ErrorCode::Auth, "").await;
            rig.denies(fetch("GET /keys"), "").await;
            rig.answer(json!("flood_output")).await;
        }
    }
    let log = fs::read_to_string(&file).unwrap();
    assert!(log.contains(r#"call{provider="rogue" job="text"}"#) && log.contains("denials=1"));
    let leaks: Vec<_> = log.lines().filter(|line| line.contains(CANARY_KEY) || line.contains("prompt")).collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
}
