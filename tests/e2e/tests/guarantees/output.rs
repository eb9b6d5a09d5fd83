//! Guarantees 36 to 38.

use std::{
    iter::repeat_with,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use bytes::Bytes;
use serde_json::json;
use tokio::time::sleep;
use tolmach::{ErrorCode, Usage};
use tolmach_mock::Reply;

use crate::{
    heap::{self, MIB},
    rig::{MOMENT, Rig, events, fetch, ok, soon},
};

#[tokio::test]
async fn g36_endless_oversized_and_empty_batches_are_stopped() {
    let rig = Rig::new(ok).await;
    let cases = [
        (json!([format!("say {}", "x".repeat(1 << 16)), 16]), "256 MiB (`limits.output_mib`)"),
        (json!(["say ", 70_000]), "65536 events at once"),
        (json!(["say ", 0]), "no events"),
    ];
    for (repeat, words) in cases {
        let (_, heap) = heap::measure(rig.fails(json!({"repeat": repeat}), ErrorCode::ContractViolation, words)).await;
        assert!(heap.peak < 32 * MIB, "{words}: {heap:?}");
        rig.still_works().await;
    }
}

#[tokio::test]
async fn g36_a_slow_reader_pauses_the_adapter_and_the_vendor() {
    let sent = Arc::new(AtomicUsize::new(0));
    let counter = sent.clone();
    let flood = move |_: &_| {
        let counter = counter.clone();
        Reply::status(200).chunks(repeat_with(move || {
            counter.fetch_add(1, Ordering::Relaxed);
            Bytes::from(vec![b'x'; 1 << 16])
        }))
    };
    let rig = Rig::with(flood, |settings, _| settings.timeouts.idle = MOMENT).await;
    let mut stream = rig.start(fetch("POST /chat"));
    stream.next().await;
    let mut while_paused = usize::MAX;
    while while_paused != sent.load(Ordering::Relaxed) {
        while_paused = sent.load(Ordering::Relaxed);
        // What the kernel's buffers hold, and no more.
        assert!(while_paused < 1024, "{while_paused}");
        sleep(MOMENT.unwrap() * 2).await;
    }
    while sent.load(Ordering::Relaxed) < while_paused + 10 {
        assert!(!soon(stream.next()).await.unwrap().is_terminal(), "the reader's pause is not the vendor's silence");
    }
}

#[tokio::test]
async fn g37_a_broken_order_is_a_contract_violation() {
    let rig = Rig::new(ok).await;
    let orders: [&[&str]; 12] = [
        &["start 0"],
        &["done"],
        &["started", "started"],
        &["started", "delta 0"],
        &["started", "start 1"],
        &["started", "start 4294967295"],
        &["started", "start 0", "bytes 0"],
        &["started", "start 0", "end 0", "end 0"],
        &["started", "start 0", "done"],
        &["started", "done", "done"],
        &["started", "vector"],
        &["custom not json"],
    ];
    for order in orders {
        let (_, heap) = heap::measure(rig.fails(events(&[order]), ErrorCode::ContractViolation, "")).await;
        assert!(heap.peak < MIB, "{order:?}: {heap:?}");
    }
    // With no terminal event, it can only run dry.
    rig.fails(json!({"midway": {"repeat": ["say ", 0]}}), ErrorCode::ContractViolation, "").await;
    rig.still_works().await;
}

#[tokio::test]
async fn g38_a_denial_cannot_be_hidden() {
    let rig = Rig::new(ok).await;
    // The rogue answers "fine" after a failed request.
    let error = rig.denies(fetch("GET /keys"), "GET /keys").await;
    assert_eq!(error.attempts[0].sandbox.as_ref().unwrap().denials, std::slice::from_ref(&error.message));
    rig.still_works().await;
}

#[tokio::test]
async fn g38_host_errors_counts_and_waits_cannot_be_forged() {
    let rig = Rig::new(ok).await;
    for code in ["denied", "fuel-exhausted", "cancelled"] {
        rig.fails(events(&[&[&format!("forge {code}")]]), ErrorCode::ContractViolation, code).await;
    }
    rig.fails(events(&[&["forge from-the-future"]]), ErrorCode::BadResponse, "forged").await;
    let waiting = rig.fails(events(&[&["wait"]]), ErrorCode::RateLimit, "").await;
    assert_eq!(waiting.retry_after, Some(Duration::from_secs(3600)));

    let answer = rig.answer(events(&[&["started", &format!("usage {}", u64::MAX), "done"]])).await;
    assert_eq!(answer.usage, Usage { input_tokens: Some(1 << 40), output_tokens: Some(1 << 40), ..Usage::default() });
    rig.still_works().await;
}
