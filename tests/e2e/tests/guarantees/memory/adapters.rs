//! What adapters and tokenizers may take, through the library.

use std::sync::{
    Arc, Barrier,
    atomic::{AtomicUsize, Ordering},
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use serde_json::{Value, json};
use tolmach::{
    CallOptions, Error, ErrorCode, Event, EventStream, Host, MemoryBudget, Provider, Request,
    sandbox::{Sandbox, SandboxOptions},
};
use tolmach_mock::{MockVendor, Reply, openai};
use tolmach_tests::{Handmade, builder, host};

use super::{BUDGET, MIB, all_is_given_back, config};
use crate::{
    heap,
    rig::{eventually, last_error, settings, soon, until_text, with_ping},
};

fn vendor() -> MockVendor {
    MockVendor::start(with_ping(|_| openai::streamed(&["Hello"])))
}

fn as_client(host: &Host, name: &str) -> CallOptions {
    CallOptions { memory: Some(host.memory().client_share(name)), ..CallOptions::default() }
}

fn start(host: &Host, client: &str, model: &str, prompt: impl ToString) -> EventStream {
    host.call(tolmach::Job::Text(Request::prompt(prompt.to_string()).model(model)), as_client(host, client))
}

/// Plays a trick, and reads no further than its first text.
async fn hold(host: &Host, client: &str, trick: &Value) -> Result<EventStream, Error> {
    let mut stream = start(host, client, "rogue", trick);
    loop {
        match soon(stream.next()).await.unwrap() {
            Event::Text { .. } => return Ok(stream),
            Event::Error(error) => return Err(error),
            _ => {}
        }
    }
}

/// Plays a trick until it is refused, each time for the next of so many clients.
async fn hoard(host: &Host, trick: &Value, clients: usize) -> (Vec<EventStream>, Error) {
    let mut held = Vec::new();
    loop {
        match hold(host, &(held.len() % clients).to_string(), trick).await {
            Ok(stream) => held.push(stream),
            Err(error) => return (held, error),
        }
        assert!(held.len() < 32, "{trick} is never refused");
    }
}

#[tokio::test]
async fn g70_a_hoarding_adapter_leaves_room_for_others() {
    let vendor = vendor();
    let host = host(config(&["rogue", "openai"]), &vendor.url()).await;
    let hoards = [json!({"memory": 4}), json!({"body": 4}), json!({"unsent_bodies": 4}), json!({"headers": 2})];
    let unread = json!({"repeat": [format!("say {}", "x".repeat(1000)), 300]});
    for trick in hoards.map(|hoard| json!({"hoard": hoard})).into_iter().chain([unread]) {
        for clients in [1, 32] {
            let ((held, error), heap) = heap::measure(hoard(&host, &trick, clients)).await;
            assert_eq!(error.code, ErrorCode::Overloaded, "{trick}: {error}");
            assert!((2..=6).contains(&held.len()), "{trick}: {} calls", held.len());
            assert!(heap.peak < BUDGET as isize, "{trick}: {heap:?}");
            assert_eq!(start(&host, "0", "openai", "Hi").answer().await.unwrap().text(), "Hello", "{trick}");
            drop(held);
            all_is_given_back(&host).await;
        }
    }
}

#[tokio::test]
async fn g70_a_result_counts_while_its_adapter_spins_on_it() {
    // `jobs` is a list at 4,096 that names the second MiB of memory 40 times.
    let entries = r"\00\00\10\00\00\00\10\00".repeat(40);
    let data = format!(r#"(data (i32.const 16) "\00\10\00\00\28\00\00\00") (data (i32.const 4096) "{entries}")"#);
    let component = Handmade { post_return: "(loop $again br $again)", ..Handmade::with(data) };
    let memory = MemoryBudget::new(8 * BUDGET);
    let options = SandboxOptions { memory: memory.clone(), ..SandboxOptions::default() };
    let adapter = Sandbox::new(options).unwrap().load(component.build(), None).await.unwrap();

    let settings = settings("http://localhost");
    let mut calls: FuturesUnordered<_> = (0..20).map(|_| adapter.examine(&settings)).collect();
    let refusals = async {
        // Three copies fit, and go on spinning.
        for _ in 3..20 {
            assert_eq!(calls.next().await.unwrap().unwrap_err().code, ErrorCode::Overloaded);
        }
    };
    let ((), heap) = heap::measure(refusals).await;
    assert!(heap.peak < memory.limit() as isize, "{heap:?}");
    drop(calls);
    assert_eq!(memory.used(), 0);
}

#[tokio::test]
async fn g73_a_lack_of_memory_is_not_the_providers_fault() {
    let vendor = vendor();
    let host = host(config(&["rogue"]), &vendor.url()).await;
    let trick = json!({"hoard": {"memory": 8}});
    let (_held, _) = hoard(&host, &trick, 1).await;
    for _ in 0..20 {
        let error = hold(&host, "0", &trick).await.unwrap_err();
        assert!(error.code == ErrorCode::Overloaded && error.retry_after.is_some(), "{error}");
        assert!(error.attempts[0].sandbox.is_some(), "the provider was not tried: {error:?}");
    }
    assert_eq!(start(&host, "other", "rogue", "ping").answer().await.unwrap().text(), "pong");
}

#[tokio::test]
async fn g74_a_lone_call_may_take_nearly_all() {
    let host = host(config(&["rogue"]), &vendor().url()).await;
    let held = hold(&host, "0", &json!({"hoard": {"memory": 27}})).await.unwrap();
    assert!(host.memory().used() > BUDGET / 8 * 7);
    drop(held);
    all_is_given_back(&host).await;

    let error = hold(&host, "0", &json!({"hoard": {"memory": 32}})).await.unwrap_err();
    assert!(error.code == ErrorCode::Overloaded && error.is_final && error.retry_after.is_none(), "{error:?}");
    assert!(error.message.contains("budget of 32 MiB has for one (`memory_mib`)"), "{error}");
}

#[tokio::test]
async fn g74_the_default_budget_has_room_for_every_slot_of_a_bundled_adapter() {
    let vendor = MockVendor::start(|_| Reply::sse().data(openai::text("Hello")).stall());
    let host = host(config(&["openai"]), &vendor.url()).await;
    let mut stream = start(&host, "0", "openai", "Hi");
    until_text(&mut stream, "Hello").await;
    assert!(host.memory().used() * 8192 <= MemoryBudget::DEFAULT_BYTES / 4 * 3, "{:?}", host.memory());
}

#[tokio::test]
async fn g75_an_endless_answer_ends_within_the_budget() {
    let host = host(config(&["rogue"]), &vendor().url()).await;
    let endless = json!({"repeat": [format!("say {}", "x".repeat(1000)), 100]});
    assert_eq!(last_error(start(&host, "0", "rogue", endless)).await.code, ErrorCode::Overloaded);
    all_is_given_back(&host).await;
}

#[tokio::test]
async fn g76_tokens_are_counted_in_pieces_and_only_while_someone_waits() {
    let host = host(config(&["openai"]), &vendor().url()).await;
    let count = |model: &str, bytes: u64| {
        let request = Request::prompt("a".repeat(bytes as usize)).model(format!("openai/{model}"));
        host.count_tokens(request, CallOptions::default())
    };
    let _pieces = host.tokenizers().register("pieces", |_: &str| 1);
    assert_eq!(count("pieces", MIB).await.unwrap().tokens, 64 + 7);
    assert_eq!(count("pieces", BUDGET).await.unwrap_err().code, ErrorCode::Overloaded);

    let pieces = Arc::new(AtomicUsize::new(0));
    let caller_left = Arc::new(Barrier::new(2));
    let _slow = host.tokenizers().register("slow", {
        let pieces = pieces.clone();
        let caller_left = caller_left.clone();
        move |_: &str| {
            if pieces.fetch_add(1, Ordering::Relaxed) == 0 {
                caller_left.wait();
            }
            1
        }
    });
    tokio::select! {
        counted = count("slow", MIB) => panic!("{counted:?}"),
        () = eventually(|| pieces.load(Ordering::Relaxed) > 0) => {}
    }
    caller_left.wait();
    all_is_given_back(&host).await;
    assert_eq!(pieces.load(Ordering::Relaxed), 1);
}

#[tokio::test]
async fn g77_a_reload_keeps_the_budget_and_its_shares() {
    let vendor = vendor();
    let builder = builder();
    let load = async |text: Value| builder.clone().build(tolmach_tests::config(text, &vendor.url())).await.unwrap();
    let trick = json!({"hoard": {"memory": 0}});
    let old = load(config(&["rogue"])).await;
    let (_held, _) = hoard(&old, &trick, 1).await;
    let new = load(config(&["rogue", "openai"])).await;
    assert_eq!(hold(&new, "0", &trick).await.unwrap_err().code, ErrorCode::Overloaded);

    let mut unset = config(&["rogue"]);
    unset.as_object_mut().unwrap().remove("memory_mib");
    let newest = load(unset).await;
    assert!((2 * BUDGET..=4096 * MIB).contains(&old.memory().limit()));
    assert!(hold(&newest, "0", &trick).await.is_ok());
}
