//! The server under a memory budget, with an honest key beside every kind of abuse. `make soak` runs it.
#![cfg(target_os = "linux")]

use std::{collections::BTreeMap, env, fs, io, path::Path, sync::Mutex, time::Duration};

use bytes::Bytes;
use futures_util::future::join_all;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::{Instant, sleep, timeout},
};
use tolmach::sandbox::Digest;
use tolmach_mock::{MockVendor, Received, Reply, openai};
use tolmach_tests::{program, rogue_component};

use crate::{
    gateway::{CHAT, Gateway, entry},
    rig::soon,
};

const BUDGET_MIB: u64 = 1024;
const MAX_REQUESTS: usize = 512;
const LARGE_BYTES: usize = 30 << 20;
/// How long an abuser waits for its answer before it hangs up and starts again.
const PATIENCE: Duration = Duration::from_secs(8);

/// Says the prompt back, unless the model is one that fails.
fn script(request: &Received) -> Reply {
    if request.body.len() > LARGE_BYTES {
        return Reply::silence();
    }
    let body = request.json();
    match body["model"].as_str() {
        Some("broken") => openai::error(500, "server_error", "It broke."),
        Some("limited") => openai::error(429, "rate_limit_exceeded", "Slow down.").header("retry-after", "60"),
        Some("stalled") => Reply::sse().data(openai::text("Hello")).stall(),
        _ => openai::streamed(&[body["messages"][0]["content"].as_str().unwrap()]),
    }
}

/// A streamed request that both dialects take.
fn request(key: &str, path: &str, model: &str, prompt: &str) -> Bytes {
    let messages = json!([{"role": "user", "content": prompt}]);
    let body = json!({"model": model, "messages": messages, "max_tokens": 100, "stream": true}).to_string();
    let head = format!("host: localhost\r\nconnection: close\r\nx-api-key: {key}\r\ncontent-length: {}", body.len());
    format!("POST {path} HTTP/1.1\r\n{head}\r\n\r\n{body}").into()
}

async fn exchange(gateway: &Gateway, request: &[u8]) -> io::Result<String> {
    let mut socket = TcpStream::connect(&gateway.address).await?;
    socket.write_all(request).await?;
    let mut response = String::new();
    socket.read_to_string(&mut response).await?;
    Ok(response)
}

/// Each kind of abuse: its name, how many clients keep at it, and what they send.
fn abuses() -> Vec<(&'static str, usize, Bytes)> {
    let large = "x".repeat(LARGE_BYTES);
    let upload = request("flood", CHAT, "p", "Hi");
    vec![
        ("hoarding", 24, request("tricks", CHAT, "rogue", r#"{"hoard": {"memory": 200}}"#)),
        ("hoarding headers", 24, request("tricks", CHAT, "rogue", r#"{"hoard": {"headers": 10}}"#)),
        ("spinning", 100, request("tricks", CHAT, "spinner", r#""spin""#)),
        ("large, relayed", 20, request("large", CHAT, "p", &large)),
        ("large, translated", 4, request("large", "/v1/messages", "p", &large)),
        ("a broken model", 8, request("failing", CHAT, "p/broken", "Hi")),
        ("a limited model", 8, request("failing", CHAT, "p/limited", "Hi")),
        ("stalled calls", 50, request("flood", CHAT, "p/stalled", "Hi")),
        ("stalled uploads", MAX_REQUESTS, upload.slice(..upload.len() - 1)),
        ("silent connections", 2 * MAX_REQUESTS, Bytes::new()),
    ]
}

/// Sends one request again and again, and counts how it ends.
async fn abuse(gateway: &Gateway, name: &str, request: &[u8], outcomes: &Mutex<BTreeMap<String, usize>>) {
    loop {
        let ended = timeout(PATIENCE, exchange(gateway, request)).await;
        let outcome = match &ended {
            Ok(Ok(response)) => response.split(' ').nth(1).unwrap_or("closed"),
            Ok(Err(_)) => "closed",
            Err(_) => "held",
        };
        *outcomes.lock().unwrap().entry(format!("{name}: {outcome}")).or_default() += 1;
        sleep(Duration::from_millis(fastrand::u64(500..1500))).await;
    }
}

/// Calls the provider that the others abuse, on both paths, and gives how many calls it made.
async fn be_honest(gateway: &Gateway, vendor: &MockVendor, until: Instant) -> usize {
    let mut calls = 0;
    while Instant::now() < until {
        for (path, end) in [(CHAT, "[DONE]"), ("/v1/messages", "message_stop")] {
            calls += 1;
            let prompt = format!("call-{calls}");
            let response = soon(exchange(gateway, &request("honest", path, "p", &prompt))).await.unwrap();
            assert!(response.contains(&prompt) && response.contains(end), "{prompt}: {response}");
        }
        assert!(soon(gateway.ask("/readyz", &Value::Null)).await.starts_with("HTTP/1.1 200"));
        vendor.forget();
        sleep(Duration::from_millis(20)).await;
    }
    calls
}

fn peak_mib(gateway: &Gateway) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", gateway.process.id().unwrap())).unwrap();
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")).unwrap();
    kib.parse::<u64>().unwrap() / 1024
}

fn config(folder: &Path) -> Value {
    // Each ends in an empty custom section with a name of its own, which makes them two adapters.
    let [rogue, spinner] = ['r', 's'].map(|name| {
        let component = [fs::read(rogue_component()).unwrap(), vec![0, 2, 1, name as u8]].concat();
        let path = folder.join(format!("{name}.wasm"));
        fs::write(&path, &component).unwrap();
        json!({"path": path, "sha256": Digest::of(&component)})
    });
    let keys =
        ["honest", "tricks", "large", "failing", "flood"].map(|name| json!({"name": name, "key": name, "admin": true}));
    json!({
        "memory_mib": BUDGET_MIB,
        "adapters": {"rogue": rogue, "spinner": spinner},
        "providers": {"p": entry("openai"), "rogue": {"default_model": "m"}, "spinner": {"default_model": "m"}},
        "server": {"keys": keys, "max_requests": MAX_REQUESTS, "max_connections": MAX_REQUESTS},
    })
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "it takes minutes; run `make soak`"]
async fn an_honest_key_is_served_within_the_budget_whatever_the_others_do() {
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files }).unwrap();
    let seconds = env::var("SOAK_SECONDS").map_or(120, |seconds| seconds.parse().unwrap());
    let vendor = MockVendor::start(script);
    let folder = tempfile::tempdir().unwrap();
    let gateway = Gateway::configured(program(), config(folder.path()), &vendor).await;
    let abuses = abuses();
    let outcomes = Mutex::default();
    let clients = abuses.iter().flat_map(|(name, clients, request)| (0..*clients).map(move |_| (name, request)));
    let abusers = join_all(clients.map(|(name, request)| abuse(&gateway, name, request, &outcomes)));

    let calls = tokio::select! {
        calls = be_honest(&gateway, &vendor, Instant::now() + Duration::from_secs(seconds)) => calls,
        _ = abusers => unreachable!("they never stop"),
    };
    let peak = peak_mib(&gateway);
    let outcomes = outcomes.into_inner().unwrap();
    println!("{calls} honest calls in {seconds} s; at most {peak} MiB resident; the others: {outcomes:#?}");
    assert!(peak <= BUDGET_MIB + BUDGET_MIB / 4);
    // The abuse was real: it reached every limit.
    for outcome in
        ["hoarding: 503", "spinning: held", "large, relayed: 503", "stalled uploads: 503", "silent connections: closed"]
    {
        assert!(outcomes.contains_key(outcome), "{outcome}");
    }
    // All that the others held comes back when they leave.
    let metrics = b"GET /metrics HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\nx-api-key: honest\r\n\r\n";
    soon(async {
        while !exchange(&gateway, metrics).await.unwrap().contains("requests_in_flight 0\n") {
            sleep(Duration::from_millis(100)).await;
        }
    })
    .await;
}
