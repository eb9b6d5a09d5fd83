//! A long mix of honest calls, misbehaving ones and cancellations. `make soak` runs it.
#![cfg(target_os = "linux")]

use std::{fs, sync::Arc, time::Duration};

use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::{runtime::Handle, time::Instant};
use tolmach::{CallOptions, CancellationToken, ErrorCode, Job, JobKind, Provider, Request, sandbox::SandboxedProvider};
use tolmach_mock::{MockVendor, Received, Reply, openai};
use tolmach_tests::rogue_component;

use crate::rig::{allow, events, eventually, fetch, network, sandbox, settings};

const ROUNDS: usize = 10;
const CALLS_IN_A_ROUND: usize = 10_000;
const AT_ONCE: usize = 64;
const MAX_DURATION: Duration = Duration::from_secs(1800);

/// Says the prompt back, and then goes on as its first word asks.
fn script(request: &Received) -> Reply {
    let prompt = request.json()["messages"][0]["content"].as_str().unwrap().to_owned();
    let begun = Reply::sse().data(openai::text(&prompt));
    match prompt.split(' ').next() {
        Some("stall") => begun.stall(),
        Some("cut") => begun.cut(),
        _ => openai::finish(begun.data(openai::text("!")), "stop"),
    }
}

async fn one_call(number: usize, honest: &SandboxedProvider, rogue: &SandboxedProvider) {
    let mut random = fastrand::Rng::with_seed(number as u64);
    let ask = |word, options| honest.call(Job::Text(Request::prompt(format!("{word} {number}")).model("m")), options);
    let (outcome, code) = match random.u8(..100) {
        ..60 => {
            return assert_eq!(
                ask("say", CallOptions::default()).answer().await.unwrap().text(),
                format!("say {number}!")
            );
        }
        60..70 => {
            let mut dropped = ask("stall", CallOptions::default());
            for _ in 0..random.u8(..4) {
                dropped.next().await;
            }
            return;
        }
        70..75 => {
            let token = CancellationToken::new();
            let call = ask("stall", CallOptions { cancel: Some(token.clone()), ..CallOptions::default() });
            tokio::time::sleep(Duration::from_millis(random.u64(..50))).await;
            token.cancel();
            (call.answer().await, ErrorCode::Cancelled)
        }
        75..78 => {
            let deadline = Some(Instant::now() + Duration::from_millis(random.u64(..50)));
            (ask("stall", CallOptions { deadline, ..CallOptions::default() }).answer().await, ErrorCode::Timeout)
        }
        78..82 => (ask("cut", CallOptions::default()).answer().await, ErrorCode::Unavailable),
        _ => {
            let tricks = [
                (json!("spin"), ErrorCode::FuelExhausted),
                (json!("grow_memory"), ErrorCode::MemoryExceeded),
                (json!({"midway": "trap"}), ErrorCode::AdapterCrashed),
                (json!("recurse"), ErrorCode::AdapterCrashed),
                (fetch("POST /keys"), ErrorCode::Denied),
                (events(&[&["started", "done", "done"]]), ErrorCode::ContractViolation),
            ];
            let (trick, code) = random.choice(tricks).unwrap();
            (rogue.generate(Request::prompt(trick.to_string())).answer().await, code)
        }
    };
    assert_eq!(outcome.unwrap_err().code, code, "call {number}");
}

fn resident_mib() -> f64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let kib = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim().strip_suffix(" kB")).unwrap();
    kib.parse::<f64>().unwrap() / 1024.0
}

fn tasks_and_files() -> (usize, usize) {
    (Handle::current().metrics().num_alive_tasks(), fs::read_dir("/proc/self/fd").unwrap().count())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "it takes minutes; run `make soak`"]
async fn nothing_goes_wrong_or_leaks_in_100_000_calls() {
    let vendor = MockVendor::start(script);
    let sandbox = sandbox(Some(256));
    let bundled = tolmach::bundled::ADAPTERS.iter().find(|adapter| adapter.name == "openai").unwrap();
    let honest = sandbox.load(bundled.component, None).await.unwrap();
    let rogue = sandbox.load(fs::read(rogue_component()).unwrap(), None).await.unwrap();
    let network = network();
    let mut settings = settings(&vendor.url());
    allow(&mut settings, JobKind::Text, "POST /chat/completions");
    settings.limits.fuel = Some(5_000_000);
    let providers = Arc::new([
        honest.provider(settings.clone(), &network).await.unwrap(),
        rogue.provider(settings, &network).await.unwrap(),
    ]);
    let before = tasks_and_files();
    let started = Instant::now();
    let mut memory = Vec::new();

    for round in 0..ROUNDS {
        let calls = stream::iter(round * CALLS_IN_A_ROUND..(round + 1) * CALLS_IN_A_ROUND).map(|number| {
            let providers = providers.clone();
            tokio::spawn(async move { one_call(number, &providers[0], &providers[1]).await })
        });
        let round = calls.buffer_unordered(AT_ONCE).for_each(async |call| {
            call.unwrap();
            vendor.forget();
        });
        tokio::time::timeout_at(started + MAX_DURATION, round).await.unwrap();
        eventually(|| providers.iter().all(|provider| provider.calls_running() == 0)).await;
        memory.push(resident_mib());
    }
    let elapsed = started.elapsed();
    // The pool lets go of its idle connections by itself.
    eventually(|| vendor.open_connections() == 0 && tasks_and_files() == before).await;
    println!("{} calls in {elapsed:.0?}; tasks and files before and after: {before:?}", ROUNDS * CALLS_IN_A_ROUND);
    println!("MiB resident after each round: {memory:.1?}");
    // By the third round, every slot of the pool has been used.
    assert!(memory[ROUNDS - 1] < memory[2] * 1.1);
}
