//! The defaults must not hurt honest use, and the cost of a job must grow no faster than the job.
//!
//! Time is counted, not clocked: as the adapter's fuel, and as the bytes that the host allocates.

use std::{iter::repeat_n, sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, future::join};
use serde_json::json;
use tokio::{sync::Notify, time};
use tolmach::{Answer, ErrorCode, Event, Media, Message, Provider, Request};
use tolmach_mock::{MockVendor, Received, Reply, openai};
use tolmach_tests::{host_of, host_with};

use crate::{
    heap::{self, Heap},
    rig::{eventually, last_error, soon},
};

async fn cost(
    script: impl Fn(&Received) -> Reply + Send + Sync + 'static,
    request: Request,
) -> (Answer, Heap, MockVendor) {
    let vendor = MockVendor::start(script);
    let host = host_of("openai", &vendor.url()).await;
    let (answer, heap) = heap::measure(host.generate(request).answer()).await;
    (answer.unwrap(), heap, vendor)
}

/// Ten times the job costs at most twenty times as much: buffers that double may be half empty.
fn assert_linear(usual: (Answer, Heap), tenfold: (Answer, Heap)) {
    let figures = |(answer, heap): (Answer, Heap)| {
        let report = answer.attempts[0].sandbox.clone().unwrap();
        [report.fuel, report.peak_memory, heap.peak as u64, heap.total as u64]
    };
    let usual = figures(usual);
    let tenfold = figures(tenfold);
    println!("fuel, adapter's memory, host's peak, host's total: {usual:?}, then {tenfold:?}");
    assert!(tenfold[0] <= 11 * usual[0] && usual.iter().zip(tenfold).all(|(usual, tenfold)| tenfold <= 20 * usual));
}

#[tokio::test]
async fn a_20_mb_image_passes_and_ten_times_that() {
    let run = async |size: usize| {
        let request = Request::new([Message::user(Media::bytes("image/png", vec![7; size]))]);
        let (answer, heap, vendor) = cost(|_| openai::streamed(&["A cat."]), request).await;
        assert!(vendor.received()[0].body.len() > size / 3 * 4);
        (answer, heap)
    };
    assert_linear(run(20_000_000).await, run(200_000_000).await);
}

#[tokio::test]
async fn a_1_mb_conversation_passes_and_ten_times_that() {
    let run = async |turns: usize| {
        let text = "A line with \"quotes\" and naïve words.\n".repeat(13);
        let messages: Vec<_> = (0..turns).flat_map(|_| [Message::assistant(&*text), Message::user(&*text)]).collect();
        let (answer, heap, vendor) = cost(|_| openai::streamed(&["Yes."]), Request::new(messages)).await;
        assert!(vendor.received()[0].body.len() > turns * 1000);
        (answer, heap)
    };
    assert_linear(run(1000).await, run(10_000).await);
}

#[tokio::test]
async fn a_100_000_token_answer_passes_and_ten_times_that() {
    let run = async |tokens: usize| {
        let hundred = Bytes::from(format!("data: {}\n\n", openai::text(" word")).repeat(100));
        let script = move |_: &_| openai::finish(Reply::sse().chunks(repeat_n(hundred.clone(), tokens / 100)), "stop");
        let (answer, heap, _) = cost(script, Request::prompt("Go on.")).await;
        assert_eq!(answer.text().len(), tokens * 5);
        (answer, heap)
    };
    assert_linear(run(100_000).await, run(1_000_000).await);
}

#[tokio::test]
async fn a_model_may_think_in_silence_for_two_minutes_before_and_during_its_reasoning() {
    let thought = Arc::new(Notify::new());
    let signal = thought.clone();
    let vendor = MockVendor::start(move |_| {
        let reply = Reply::sse().data(openai::delta(json!({"role": "assistant"}))).wait_for(signal.clone());
        let reply = reply.data(openai::delta(json!({"reasoning_content": "Hm."}))).wait_for(signal.clone());
        openai::finish(reply.data(openai::text("42")), "stop")
    });
    let mut stream = host_of("openai", &vendor.url()).await.generate(Request::prompt("Think."));
    let think = async || {
        time::pause();
        time::sleep(Duration::from_secs(120)).await;
        time::resume();
        thought.notify_one();
    };
    let until_reasoning = async { while !matches!(stream.next().await.unwrap(), Event::Reasoning { .. }) {} };
    soon(join(until_reasoning, eventually(|| vendor.received().len() == 1).then(|()| think()))).await;
    think().await;
    let rest: Vec<_> = soon(stream.collect()).await;
    assert!(matches!(rest.last(), Some(Event::Done(_))), "{rest:?}");
}

#[tokio::test]
async fn input_past_the_limit_is_refused_at_once_by_name() {
    let vendor = MockVendor::start(|_| openai::streamed(&["A cat."]));
    let host = host_with("openai", &vendor.url(), json!({"limits": {"input_mib": 1}})).await;
    let error =
        last_error(host.generate(Request::new([Message::user(Media::bytes("image/png", vec![7; 2 << 20]))]))).await;
    assert!(error.code == ErrorCode::InvalidRequest && error.message.contains("limits.input_mib"), "{error}");
    assert_eq!(vendor.connections(), 0);
}
