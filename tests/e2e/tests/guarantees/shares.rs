//! Guarantees 80 to 83: what adapters and calls share in the sandbox.

use std::{fs, sync::Arc};

use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, stream};
use serde_json::json;
use tokio::{sync::Notify, task::yield_now};
use tolmach::{
    CallOptions, ErrorCode, EventStream, Provider, Proxies, Request,
    sandbox::{Sandbox, SandboxedProvider, SetupError},
};
use tolmach_mock::{MockVendor, Received, Reply};
use tolmach_tests::{Handmade, rogue_component};

use crate::rig::{Rig, network, ok, sandbox, settings, soon, until_text, with_ping};

/// A provider of an adapter of its own, with fuel that never ends.
async fn stranger(sandbox: &Sandbox, vendor: &MockVendor) -> SandboxedProvider {
    let adapter = sandbox.load(fs::read(rogue_component()).unwrap(), None).await.unwrap();
    let mut settings = settings(&vendor.url());
    settings.limits.fuel = Some(u64::MAX);
    adapter.provider(settings, &network()).await.unwrap()
}

/// Calls that say a word and then play a trick.
fn start(provider: &SandboxedProvider, count: usize, trick: &str) -> Vec<EventStream> {
    (0..count).map(|_| provider.generate(Request::prompt(json!({"midway": trick}).to_string()))).collect()
}

fn count_begun(calls: &mut [EventStream]) -> usize {
    calls.iter_mut().filter_map(|call| call.next().now_or_never()).count()
}

async fn ping(provider: &SandboxedProvider) {
    assert_eq!(soon(provider.generate(Request::prompt("ping")).answer()).await.unwrap().text(), "pong");
}

#[tokio::test(flavor = "current_thread")]
async fn g80_a_small_call_overtakes_a_burst_of_another_adapters_busy_calls() {
    const BUSY: usize = 200;
    let vendor = MockVendor::start(with_ping(ok));
    let sandbox = sandbox(None);
    let greedy = stranger(&sandbox, &vendor).await;
    let honest = stranger(&sandbox, &vendor).await;
    for trick in ["spin", "poll_forever"] {
        let mut busy = start(&greedy, BUSY, trick);
        ping(&honest).await;
        let begun = count_begun(&mut busy);
        assert!(begun < BUSY / 2, "{begun} calls went first with `{trick}`");

        // The busy adapter's own calls all get their turns, in order.
        for call in &mut busy {
            until_text(call, "word").await;
        }
        ping(&greedy).await;
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn g80_calls_that_wait_for_a_turn_can_be_dropped_and_hold_nobody_up() {
    let vendor = MockVendor::start(with_ping(ok));
    let greedy = stranger(&sandbox(None), &vendor).await;
    let mut spinning = start(&greedy, 100, "spin");
    until_text(&mut spinning[10], "word").await;
    spinning.truncate(5);
    // This one is polled by the test itself, and not by a task.
    assert_eq!(soon(greedy.models(CallOptions::default())).await.unwrap(), []);
    ping(&greedy).await;
}

#[tokio::test]
async fn g81_two_adapters_that_hoard_slots_leave_one_for_a_third() {
    let vendor = MockVendor::start(with_ping(ok));
    let sandbox = sandbox(Some(16));
    let mut hoards = Vec::new();
    for share in [14, 1] {
        let mut sleeping = start(&stranger(&sandbox, &vendor).await, 16, "sleep");
        for call in &mut sleeping[..share] {
            until_text(call, "word").await;
        }
        hoards.push(sleeping.split_off(share));
        hoards.push(sleeping);
    }
    ping(&stranger(&sandbox, &vendor).await).await;
    assert_eq!(count_begun(&mut hoards[0]) + count_begun(&mut hoards[2]), 0);

    // What the first gives up goes to the second's waiting calls.
    hoards.drain(..2);
    until_text(&mut hoards[0][0], "word").await;
}

#[tokio::test]
async fn g82_a_slow_reader_of_tiny_http2_frames_cuts_no_stream() {
    // h2 closes a connection on which about 100,000 such frames are unread.
    const FRAMES: usize = 130_000;
    let flooded = Arc::new(Notify::new());
    let script = move |request: &Received| {
        if request.body != "flood" {
            return Reply::status(200).chunk("begun").wait_for(flooded.clone()).chunk("ended");
        }
        let flooded = flooded.clone();
        Reply::status(200).stream(stream::iter(1..=FRAMES).then(move |number| {
            if number == FRAMES {
                flooded.notify_one();
            }
            async move {
                if number % 100 == 0 {
                    yield_now().await;
                }
                Bytes::from(vec![b'0' + (number % 10) as u8])
            }
        }))
    };
    let rig = Rig::around(MockVendor::start_tls(&["127.0.0.1"], script), Proxies::None, |_, _| {}).await;
    let mut reader = rig.provider.generate(Request::prompt("read"));
    until_text(&mut reader, "begun").await;
    let slow = rig.provider.generate(Request::prompt("flood"));
    until_text(&mut reader, "ended").await;
    assert!(soon(slow.answer()).await.unwrap().text() == "1234567890".repeat(FRAMES / 10));
    assert_eq!(rig.vendor.connections(), 1);
}

#[tokio::test]
async fn g83_memory_has_the_same_bounds_where_the_pool_does_not_fit() {
    // 400 TiB
    let sandbox = sandbox(Some(100_000));
    let cases = [
        ("(drop (i32.load (i32.const 0x1ffffd)))", ErrorCode::AdapterCrashed),
        ("(i32.store (i32.const 0x4000000) (i32.const 1))", ErrorCode::AdapterCrashed),
        ("(drop (i32.load offset=0xfffffff0 (i32.const 0xfffffff0)))", ErrorCode::AdapterCrashed),
        ("(drop (memory.grow (i32.const 8192)))", ErrorCode::MemoryExceeded),
    ];
    let make = async |describe| {
        let adapter = sandbox.load(Handmade { describe, ..Handmade::default() }.build(), None).await.unwrap();
        adapter.provider(settings("http://localhost"), &network()).await
    };
    for (describe, code) in cases {
        assert!(matches!(make(describe).await, Err(SetupError::Adapter(error)) if error.code == code), "{describe}");
    }
    let keeps_its_bytes_as_it_moves = "(i32.store (i32.const 0x10000) (i32.const 7))
        (drop (memory.grow (i32.const 2048)))
        (i32.store (i32.const 0x8000000) (i32.const 1))
        (if (i32.ne (i32.load (i32.const 0x10000)) (i32.const 7)) (then unreachable))";
    make(keeps_its_bytes_as_it_moves).await.unwrap();
}
