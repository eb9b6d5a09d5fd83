//! Jobs that are submitted and then polled.

use std::{
    fs,
    process::Stdio,
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tokio::time::{self, Instant};
use tolmach::{CallOptions, CancellationToken, ErrorCode, Event, Host, ImageRequest, Job, Provider, Request};
use tolmach_mock::{CANARY_KEY, MockVendor, Received, Reply};
use tolmach_tests::{host, host_with, program, vendor_on_a_thread};

const ANONYMOUS: &str = "providers: {horde: {type: ai-horde, base_url: '${URL}'}}";

/// A vendor that accepts every job, and answers each poll by its number.
fn horde(poll: impl Fn(usize) -> Reply + Send + Sync) -> impl Fn(&Received) -> Reply + Send + Sync {
    let polls = AtomicUsize::new(0);
    move |request| match request.method.as_str() {
        "POST" => Reply::json(202, json!({"id": "j1"})),
        "GET" => poll(polls.fetch_add(1, Ordering::Relaxed)),
        _ => waiting(),
    }
}

fn waiting() -> Reply {
    Reply::json(200, json!({"done": false, "is_possible": true, "queue_position": 40, "wait_time": 600}))
}

fn done() -> Reply {
    Reply::json(200, json!({"done": true, "generations": [{"text": "10000000000 stars", "img": "UklGRgAAAABXRUJQ"}]}))
}

/// A host that polls at once, and would retry any call.
async fn eager(vendor: &MockVendor) -> Host {
    host_with("ai-horde", &vendor.url(), json!({"max_retries": 3, "backoff": 0.001, "options": {"poll_ms": 1}})).await
}

fn targets(vendor: &MockVendor, method: &str) -> Vec<String> {
    vendor.received().into_iter().filter(|request| request.method == method).map(|request| request.target).collect()
}

async fn until_it_gets(vendor: &MockVendor, method: &str) {
    let arrival = async {
        while targets(vendor, method).is_empty() {
            time::sleep(Duration::from_millis(5)).await;
        }
    };
    time::timeout(Duration::from_secs(600), arrival).await.unwrap_or_else(|_| panic!("no {method} came"));
}

/// A paused clock jumps to the next timer whenever tasks wait for a socket. A ticker keeps those jumps short.
fn hurry_the_clock() {
    time::pause();
    tokio::spawn(async {
        loop {
            time::sleep(Duration::from_millis(50)).await;
        }
    });
}

#[tokio::test]
async fn a_job_waits_twenty_minutes_under_the_defaults_and_with_no_key() {
    let ready = Instant::now() + Duration::from_secs(21 * 60);
    let vendor = MockVendor::start(horde(move |_| if Instant::now() < ready { waiting() } else { done() }));
    let host = host(ANONYMOUS, &vendor.url()).await;
    hurry_the_clock();
    assert_eq!(host.generate(Request::prompt("How many?")).answer().await.unwrap().text(), "10000000000 stars");

    // That is more polls than the host allows live resources, and fewer than the vendor's sixty a minute.
    assert!((513..21 * 60).contains(&targets(&vendor, "GET").len()));
    assert_eq!((targets(&vendor, "POST").len(), targets(&vendor, "DELETE").len()), (1, 0));
    assert!(vendor.received().iter().all(|request| request.header("apikey") == Some("0000000000")));
}

#[tokio::test]
async fn failed_polls_are_ridden_out() {
    let vendor = MockVendor::start(horde(|poll| match poll {
        0 => Reply::status(503),
        1 => Reply::reset(),
        2 => Reply::status(429),
        3 => Reply::status(200).chunk("<html>"),
        4 => Reply::status(404).chunk("<html>"),
        5 => Reply::json(200, r#"{"done":"#).cut(),
        // The fetch of the finished picture fails once too.
        7 => Reply::status(500),
        _ => done(),
    }));
    let answer = eager(&vendor).await.image(ImageRequest::new("A fox")).answer().await.unwrap();
    assert_eq!(answer.message.media().next().unwrap().media_type, "image/webp");
    assert_eq!(targets(&vendor, "POST"), ["/v2/generate/async"]);
    assert_eq!(vendor.received()[0].header("apikey"), Some(CANARY_KEY));
}

#[tokio::test]
async fn a_poll_that_hangs_is_ridden_out() {
    let vendor = MockVendor::start(horde(|poll| match poll {
        0 => Reply::silence(),
        1 => Reply::json(200, "{").stall(),
        _ => done(),
    }));
    let host = host(ANONYMOUS, &vendor.url()).await;
    hurry_the_clock();
    host.generate(Request::prompt("Hi")).answer().await.unwrap();
}

#[tokio::test]
async fn a_job_that_is_given_up_is_cancelled_and_never_submitted_again() {
    let down: fn(usize) -> Reply = |_| Reply::status(503);
    for poll in [down, |_| Reply::json(200, json!({"done": false, "is_possible": false}))] {
        let vendor = MockVendor::start(horde(poll));
        let error = eager(&vendor).await.generate(Request::prompt("Hi")).answer().await.unwrap_err();
        assert_eq!(error.code, ErrorCode::Unavailable);
        assert_eq!(targets(&vendor, "POST").len(), 1);
        assert_eq!(targets(&vendor, "DELETE"), ["/v2/generate/text/status/j1"]);
    }
}

#[tokio::test]
async fn a_refused_job_is_tried_again_but_not_one_whose_receipt_was_cut() {
    let vendor = MockVendor::replying([Reply::status(503), Reply::json(202, r#"{"id":"#).cut()]);
    eager(&vendor).await.generate(Request::prompt("Hi")).answer().await.unwrap_err();
    assert_eq!(targets(&vendor, "POST").len(), 2);
}

#[tokio::test]
async fn a_cancelled_call_cancels_its_job() {
    let vendor = MockVendor::start(horde(|_| waiting()));
    let cancel = CancellationToken::new();
    let options = CallOptions { cancel: Some(cancel.clone()), ..CallOptions::default() };
    let mut events = eager(&vendor).await.call(Job::Image(ImageRequest::new("A fox")), options);
    while !matches!(events.next().await.unwrap(), Event::Progress(_)) {}
    cancel.cancel();
    assert_eq!(events.answer().await.unwrap_err().code, ErrorCode::Cancelled);
    assert_eq!(targets(&vendor, "DELETE"), ["/v2/generate/status/j1"]);
}

#[tokio::test]
async fn a_dropped_stream_cancels_its_job() {
    let vendor = MockVendor::start(horde(|_| waiting()));
    let mut events = eager(&vendor).await.generate(Request::prompt("Hi"));
    while !matches!(events.next().await.unwrap(), Event::Accepted { .. }) {}
    drop(events);
    until_it_gets(&vendor, "DELETE").await;
    let cancel = vendor.received().into_iter().find(|request| request.method == "DELETE").unwrap();
    assert_eq!((&*cancel.target, cancel.header("apikey")), ("/v2/generate/text/status/j1", Some(CANARY_KEY)));
}

#[tokio::test]
async fn ctrl_c_cancels_the_job_and_leaves_no_file() {
    let vendor = vendor_on_a_thread(horde(|_| waiting()));
    let folder = tempfile::tempdir().unwrap();
    let provider = json!({"type": "ai-horde", "base_url": vendor.url(), "options": {"poll_ms": 20}});
    fs::write(folder.path().join("config.yaml"), json!({"providers": {"horde": provider}}).to_string()).unwrap();
    let mut child = program()
        .args(["image", "A fox", "-o", "fox.webp", "--config", "config.yaml"])
        .current_dir(&folder)
        .stdin(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    until_it_gets(&vendor, "GET").await;
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(targets(&vendor, "DELETE"), ["/v2/generate/status/j1"]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_closed_pipe_cancels_the_job_before_the_program_exits() {
    let vendor = vendor_on_a_thread(horde(|_| waiting()));
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, ANONYMOUS).unwrap();
    let (_, closed) = std::io::pipe().unwrap();
    let mut chat = program();
    chat.args(["chat", "--events", "Hi", "--config"]).arg(file.path()).env("URL", vendor.url());
    assert!(chat.stdin(Stdio::null()).stdout(closed).status().unwrap().success());
    assert_eq!(targets(&vendor, "DELETE"), ["/v2/generate/text/status/j1"]);
}
