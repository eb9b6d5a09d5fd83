//! Guarantees 9 to 17.

use std::{fs, time::Duration};

use serde_json::json;
use tokio::{
    runtime::Builder,
    time::{Instant, sleep},
};
use tolmach::{
    CallOptions, Error, ErrorCode, Event, Job, Provider, Request,
    sandbox::{ProviderSettings, Sandbox, SandboxOptions, SetupError},
};
use tolmach_mock::{MockVendor, Reply};
use tolmach_tests::{Handmade, cache_folder, rogue_component};

use crate::{
    heap::{self, MIB},
    rig::{MOMENT, Rig, events, eventually, last_error, network, ok, sandbox, settings, soon, until_text, with_ping},
};

const SPIN: &str = "(loop $again br $again)";

/// How a handmade component fails when a provider is made from it.
async fn failure(component: Handmade, change: impl FnOnce(&mut ProviderSettings)) -> Error {
    let adapter = sandbox(None).load(component.build(), None).await.unwrap();
    let mut settings = settings("http://localhost");
    change(&mut settings);
    match soon(adapter.provider(settings, &network())).await {
        Err(SetupError::Adapter(error)) => error,
        other => panic!("{other:?}"),
    }
}

fn report(error: &Error) -> &tolmach::SandboxReport {
    error.attempts[0].sandbox.as_ref().unwrap()
}

#[tokio::test]
async fn g09_a_spinning_adapter_runs_out_of_fuel() {
    let rig = Rig::new(|_| Reply::status(200).chunk(vec![b'x'; 250_000])).await;
    let error = rig.fails(json!("spin_after_fetching"), ErrorCode::FuelExhausted, "limits.fuel").await;
    assert_eq!(report(&error).fuel / 1_000_000, 21_000, "the default, and 4,000 for each of the vendor's bytes");
    // Its destructor spins too, and is never run.
    rig.still_works().await;

    let rig = Rig::with(ok, |settings, _| settings.limits.fuel = Some(10_000_000)).await;
    let error = rig.fails(json!("spin_after_fetching"), ErrorCode::FuelExhausted, "limits.fuel").await;
    assert_eq!(report(&error).fuel, 10_000_000, "a limit that is set is absolute");
}

#[tokio::test]
async fn g09_start_functions_realloc_and_destructors_burn_fuel_too() {
    let spinning = || {
        [
            Handmade::with(format!("(func $start {SPIN}) (start $start)")),
            Handmade { realloc: SPIN, ..Handmade::default() },
            Handmade {
                imports: r#"(import "thing" "new" (func $new (param i32) (result i32))) (import "thing" "drop" (func $drop (param i32)))"#,
                describe: "(call $drop (call $new (i32.const 0)))",
                ..Handmade::default()
            },
        ]
    };
    for component in spinning() {
        assert_eq!(
            failure(component, |settings| settings.limits.fuel = Some(10_000_000)).await.code,
            ErrorCode::FuelExhausted
        );
    }
    for component in spinning() {
        let endless = |settings: &mut ProviderSettings| {
            settings.limits.fuel = Some(u64::MAX);
            settings.timeouts.read = Some(Duration::from_millis(200));
        };
        assert_eq!(failure(component, endless).await.code, ErrorCode::Timeout);
    }
}

#[tokio::test(flavor = "current_thread")]
async fn g10_a_spinning_adapter_shares_its_thread() {
    let rig = Rig::with(ok, |settings, _| settings.limits.fuel = Some(u64::MAX)).await;
    let mut spinning = rig.start(json!({"midway": "spin"}));
    until_text(&mut spinning, "word").await;
    sleep(Duration::from_millis(20)).await;
    assert_eq!(rig.provider.generate(Request::prompt("ping")).answer().await.unwrap().text(), "pong");
    assert_eq!(rig.provider.calls_running(), 1);
}

#[test]
fn g10_it_moves_to_the_busy_runtime_and_still_ends_at_its_deadline() {
    let busy = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let cache = Some(cache_folder());
        let busy_runtime = Some(busy.handle().clone());
        let sandbox = Sandbox::new(SandboxOptions { cache, busy_runtime, ..SandboxOptions::default() }).unwrap();
        let adapter = sandbox.load(fs::read(rogue_component()).unwrap(), None).await.unwrap();
        let vendor = MockVendor::start(ok);
        let mut settings = settings(&vendor.url());
        settings.limits.fuel = Some(u64::MAX);
        settings.timeouts.idle = MOMENT;
        let provider = adapter.provider(settings, &network()).await.unwrap();

        let mut spinning = provider.generate(Request::prompt(json!({"midway": "spin"}).to_string()));
        until_text(&mut spinning, "word").await;
        eventually(|| busy.metrics().num_alive_tasks() > 0).await;
        assert_eq!(last_error(spinning).await.code, ErrorCode::Timeout);
        assert_eq!(provider.calls_running(), 0);
    });
}

#[tokio::test]
async fn g11_waiting_and_costly_host_calls_end_at_the_deadline() {
    let rig = Rig::with(ok, |settings, _| settings.timeouts.first_token = MOMENT).await;
    for trick in ["sleep", "poll_forever", "costly_host_calls"] {
        let error = rig.fails(json!(trick), ErrorCode::Timeout, "timeouts.first_token").await;
        // Were the deadline looked at only now and then by fuel, the costly calls would run for minutes.
        assert!(report(&error).fuel < 2_000_000_000, "{trick}");
    }
    rig.still_works().await;
}

#[tokio::test(start_paused = true)]
async fn g11_the_default_deadlines_hold_to_the_second() {
    let rig = Rig::new(ok).await;
    let cases: [(&[&[&str]], _, _); 4] = [
        (&[&["started", "start 0"]], 300, "timeouts.first_token"),
        (&[&["started", "start 0", "delta 0"]], 60, "timeouts.idle"),
        (&[&["started", "think 0", "delta 0"]], 300, "reasoned in silence"),
        (&[&["started", "start 0", "delta 0", "end 0", "think 1"]], 300, "reasoned in silence"),
    ];
    for (batches, seconds, words) in cases {
        let started = Instant::now();
        rig.fails(events(batches), ErrorCode::Timeout, words).await;
        assert_eq!(started.elapsed().as_secs(), seconds);
    }
}

#[tokio::test]
async fn g12_the_sum_of_memories_and_tables_is_capped() {
    let rig = Rig::new(ok).await;
    let error = rig.fails(json!("grow_memory"), ErrorCode::MemoryExceeded, "256 MiB (`limits.memory_mib`)").await;
    assert!((240 << 20..=257 << 20).contains(&report(&error).peak_memory));
    rig.still_works().await;

    // Each is 100 MiB or less, which is within the limit by itself.
    let greedy = [
        Handmade::with("(memory 1600) ".repeat(3)),
        Handmade::with("(table 10000000 funcref) ".repeat(4)),
        Handmade {
            describe: "(drop (table.grow (ref.null func) (i32.const 10000000)))",
            ..Handmade::with("(memory 1600) (memory 1600) (table 1 funcref)")
        },
        Handmade::with("(memory 0) ".repeat(20)),
    ];
    for component in greedy {
        let error = failure(component, |_| {}).await;
        assert_eq!(error.code, ErrorCode::MemoryExceeded, "{error}");
    }
}

#[tokio::test]
async fn g13_a_crash_in_mid_stream_is_one_terminal_error() {
    let rig = Rig::new(ok).await;
    for trick in ["recurse", "trap", "exit"] {
        let mut stream = rig.start(json!({"midway": trick}));
        until_text(&mut stream, "word").await;
        assert!(
            matches!(stream.next().await, Some(Event::Error(error)) if error.code == ErrorCode::AdapterCrashed),
            "{trick}"
        );
        assert_eq!(stream.next().await, None);
        rig.still_works().await;
    }
}

#[tokio::test]
async fn g14_what_an_adapter_holds_in_the_host_is_bounded() {
    let rig = Rig::new(ok).await;
    // 170 uploads leave just the two resources that a stream and its pollable take.
    for trick in [json!("leak_headers"), json!("leak_uploads"), json!({"leak_uploads_and_handles": 170})] {
        let (_, heap) = heap::measure(rig.fails(trick.clone(), ErrorCode::MemoryExceeded, "too many resources")).await;
        assert!(heap.peak < 100 * MIB && heap.live < MIB, "{trick}: {heap:?}");
    }
    let (_, heap) = heap::measure(rig.answer(json!("park_strings"))).await;
    assert!(heap.peak < 100 * MIB, "{heap:?}");
    rig.still_works().await;

    let leaky = Handmade {
        imports: r#"(import "thing" "new" (func $new (param i32) (result i32)))"#,
        describe: "(loop $again (drop (call $new (i32.const 0))) br $again)",
        ..Handmade::default()
    };
    let error = failure(leaky, |_| {}).await;
    assert_eq!(error.code, ErrorCode::MemoryExceeded, "{error}");
}

#[tokio::test]
async fn g14_subscriptions_to_one_stream_share_a_resource() {
    let rig = Rig::new(|_| Reply::status(200).chunk("one ").pause(Duration::from_millis(20)).chunk("two ")).await;
    assert_eq!(rig.answer(json!({"resubscribe": 10_000})).await.text(), "one two one two ");
}

#[tokio::test]
async fn g14_the_list_that_an_adapter_waits_for_is_bounded() {
    let rig = Rig::new(ok).await;
    assert_eq!(rig.answer(json!({"poll_many": 4096})).await.text(), "4096");
    rig.fails(json!({"poll_many": 4097}), ErrorCode::MemoryExceeded, "too many resources").await;
}

#[tokio::test]
async fn g14_the_parts_of_a_composed_adapter_divide_its_handles() {
    let hungry = |outer| Handmade {
        outer,
        imports: r#"(import "thing" "new" (func $new (param i32) (result i32)))"#,
        describe: "(loop $again (br_if $again (i32.lt_u (call $new (i32.const 0)) (i32.const 250000))))",
        ..Handmade::default()
    };
    let renaming = hungry("(component $part) (instance (instantiate $part))");
    let adapter = sandbox(None).load(renaming.build(), None).await.unwrap();
    adapter.examine(&settings("http://localhost")).await.unwrap();

    let composed = hungry(
        "(component $part (type $own (resource (rep i32))) (core func (canon resource.new $own)))
         (instance (instantiate $part))",
    );
    assert_eq!(failure(composed, |_| {}).await.code, ErrorCode::MemoryExceeded);
}

#[tokio::test]
async fn g15_huge_and_aliased_results_are_stopped_before_they_are_copied() {
    let rig = Rig::new(ok).await;
    let (_, heap) =
        heap::measure(rig.fails(json!("huge_string"), ErrorCode::ContractViolation, "more than 64 MiB")).await;
    assert!(heap.peak < MIB, "{heap:?}");
    rig.still_works().await;

    // `jobs` is a list at 4,096 that names the second MiB of memory 1,000 times.
    let entries = r"\00\00\10\00\00\00\10\00".repeat(1000);
    let aliased = Handmade::with(format!(
        r#"(data (i32.const 16) "\00\10\00\00\e8\03\00\00") (data (i32.const 4096) "{entries}")"#
    ));
    let (error, heap) = heap::measure(failure(aliased, |_| {})).await;
    assert_eq!(error.code, ErrorCode::ContractViolation, "{error}");
    assert!(heap.peak < 80 * MIB, "{heap:?}");
}

#[tokio::test]
async fn g16_only_an_escaped_tail_of_its_output_is_kept() {
    let rig = Rig::new(ok).await;
    let (answer, heap) = heap::measure(rig.answer(json!("flood_output"))).await;
    let output = &answer.attempts[0].sandbox.as_ref().unwrap().output;
    assert!(output.len() < 5000 && output.contains(r"\u{1b}]0;title\u{7} the prompt was"), "{output}");
    assert!(heap.peak < MIB, "{heap:?}");
    assert!(!serde_json::to_string(&answer.attempts).unwrap().contains("prompt"));

    let error = rig.fails(events(&[&["fail \x1b[2J\u{9b}\u{202e}\nforged line"]]), ErrorCode::Unavailable, "").await;
    assert_eq!(error.message, r"\u{1b}[2J\u{9b}\u{202e} forged line");
    assert_eq!(rig.provider.description().version, r"1\u{1b}[2J");
    rig.still_works().await;
}

fn within_a_moment(provider: &impl Provider) -> tolmach::EventStream {
    let options = CallOptions { deadline: MOMENT.map(|time| Instant::now() + time), ..CallOptions::default() };
    provider.call(Job::Text(Request::prompt("ping")), options)
}

#[tokio::test]
async fn g17_a_full_provider_queues_against_the_deadline() {
    let rig = Rig::with(ok, |settings, _| settings.limits.concurrency = Some(2)).await;
    let other = Rig::new(ok).await;
    let mut hogs = vec![rig.start(json!("sleep")), rig.start(json!("sleep"))];
    eventually(|| rig.provider.calls_running() == 2).await;
    assert_eq!(last_error(within_a_moment(&rig.provider)).await.code, ErrorCode::Timeout);
    assert_eq!(rig.vendor.connections(), 0);
    other.still_works().await;

    let queued = rig.provider.generate(Request::prompt("ping"));
    hogs.pop();
    assert_eq!(queued.answer().await.unwrap().text(), "pong");
}

#[tokio::test]
async fn g17_one_adapter_cannot_fill_the_sandboxs_pool() {
    let vendor = MockVendor::start(with_ping(ok));
    let sandbox = sandbox(Some(4));
    let provider = async || {
        let adapter = sandbox.load(fs::read(rogue_component()).unwrap(), None).await.unwrap();
        adapter.provider(settings(&vendor.url()), &network()).await.unwrap()
    };
    let greedy = provider().await;
    let other = provider().await;
    let _hogs: Vec<_> = (0..8).map(|_| greedy.generate(Request::prompt(r#""sleep""#))).collect();
    assert_eq!(last_error(within_a_moment(&greedy)).await.code, ErrorCode::Timeout);
    assert_eq!(other.generate(Request::prompt("ping")).answer().await.unwrap().text(), "pong");
}
