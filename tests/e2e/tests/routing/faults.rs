//! Ten thousand calls to three vendors that fail three attempts in ten.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use futures_util::{StreamExt, stream};
use serde_json::json;
use tolmach::{
    Answer, CallOptions, ErrorCode, Event, EventOrder, EventStream, Job, Profile, Provider, Request, Result, Router,
    router::{ProviderRouting, RouteConfig, Routing},
};
use tolmach_mock::{MockVendor, Received, Reply, Turn};

const SEED: u64 = 2027;
const CALLS: u64 = 10_000;
/// Few enough that even on a busy machine only a stall reaches the deadline.
const AT_ONCE: usize = 32;
const WIRES: [&str; 3] = ["openai", "anthropic", "gemini"];
const WAIT: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Reset,
    RateLimit,
    ServerError,
    Stall,
    CutBeforeContent,
    CutAfterContent,
}

/// The fault of each attempt of each call. It depends on those two numbers alone, so timing changes nothing.
#[derive(Default)]
struct Dealer(Mutex<HashMap<u64, Vec<Option<Fault>>>>);

impl Dealer {
    fn reply(&self, wire: &str, request: &Received) -> Reply {
        use Fault::*;
        let body = String::from_utf8_lossy(&request.body);
        let call: u64 = body.split('#').nth(1).unwrap().parse().unwrap();
        let mut dealt = self.0.lock().unwrap();
        let attempts = dealt.entry(call).or_default();
        let mut random = fastrand::Rng::with_seed(SEED << 32 | call << 8 | attempts.len() as u64).fork();
        let kinds =
            [Reset, RateLimit, ServerError, Stall, if random.bool() { CutBeforeContent } else { CutAfterContent }];
        let fault = random.choice(kinds).filter(|_| random.f64() < 0.3);
        attempts.push(fault);

        let error = |status| Reply::json(status, json!({"error": {"code": status, "message": "scripted"}}));
        match fault {
            None => Turn::text(right_text(call, wire)).on(wire),
            Some(Reset) => Reply::reset(),
            Some(RateLimit) => error(429).header("retry-after-ms", &WAIT.as_millis().to_string()),
            Some(ServerError) => error(500),
            Some(Stall) => Turn::default().unfinished_on(wire).stall(),
            Some(CutBeforeContent) => Turn::default().unfinished_on(wire).cut(),
            Some(CutAfterContent) => Turn::text(&right_text(call, wire)[..12]).unfinished_on(wire).cut(),
        }
    }
}

fn right_text(call: u64, wire: &str) -> String {
    format!("{call:05} {wire} has the answer.")
}

/// Stands between the router and an adapter. A vendor can't tell a request that was on its way from one that came too soon.
struct Watch {
    provider: Arc<dyn Provider>,
    free_at: Arc<Mutex<Instant>>,
}

impl Provider for Watch {
    fn profile(&self, model: Option<&str>) -> Result<Arc<Profile>> {
        self.provider.profile(model)
    }

    fn call(&self, job: Job, options: CallOptions) -> EventStream {
        assert!(Instant::now() >= *self.free_at.lock().unwrap(), "a wait was disobeyed");
        let free_at = self.free_at.clone();
        EventStream::new(self.provider.call(job, options).inspect(move |event| {
            if let Event::Error(error) = event
                && error.code == ErrorCode::RateLimit
            {
                assert_eq!(error.retry_after, Some(WAIT));
                *free_at.lock().unwrap() = Instant::now() + WAIT;
            }
        }))
    }
}

/// Checks one call. Gives whether it succeeded, or nothing if it failed after its first content.
async fn check(router: &Router, call: u64) -> Option<bool> {
    let events: Vec<_> = router.generate(Request::prompt(format!("#{call}#"))).collect().await;
    assert!(events.last().unwrap().is_terminal());
    let mut order = EventOrder::default();
    let mut answer = Answer::default();
    let mut result = Ok(());
    for event in events {
        order.check(&event).unwrap();
        result = answer.push(event);
    }
    let text = answer.text();
    let attempts = result.as_ref().map_or_else(|error| &error.attempts, |()| &answer.attempts);
    let right = attempts.last().map(|last| right_text(call, &last.provider)).unwrap_or_default();
    assert!(if result.is_ok() { text == right } else { right.starts_with(&text) }, "call {call} gave {text:?}");
    (result.is_ok() || text.is_empty()).then_some(result.is_ok())
}

/// On one thread, the router hears of a wait at the same moment as the watch does.
#[tokio::test]
async fn calls_survive_resets_rate_limits_errors_stalls_and_cuts() {
    let dealer = Arc::new(Dealer::default());
    let settings = ProviderRouting { backoff: 0.02, ..ProviderRouting::default() };
    let mut router = Router::builder(Routing {
        providers: WIRES.map(|wire| (wire.into(), settings.clone())).into(),
        routes: vec![("default".into(), RouteConfig::new("weighted", WIRES))],
    });
    let mut vendors = Vec::new();
    for wire in WIRES {
        let dealer = dealer.clone();
        let vendor = MockVendor::start(move |request| dealer.reply(wire, request));
        let mut entry = tolmach_tests::provider(wire);
        entry["timeouts"] = json!({"first_token": 1});
        let host = tolmach_tests::host(json!({"providers": {wire: entry}}), &vendor.url()).await;
        let watch = Watch { provider: host.provider(wire).await.unwrap(), free_at: Mutex::new(Instant::now()).into() };
        router = router.provider(wire, Arc::new(watch));
        vendors.push(vendor);
    }
    let router = router.build().unwrap();

    let calls = stream::iter(0..CALLS).map(|call| {
        let router = router.clone();
        tokio::spawn(async move { (call, check(&router, call).await) })
    });
    let outcomes: Vec<_> = calls.buffer_unordered(AT_ONCE).map(|outcome| outcome.unwrap()).collect().await;

    let dealt = dealer.0.lock().unwrap();
    let attempts = dealt.values().flatten().count();
    let faults = dealt.values().flatten().flatten().count();
    let count = |wanted| outcomes.iter().filter(|(_, outcome)| *outcome == wanted).count();
    let answered = count(Some(true));
    let failed = count(Some(false));
    let cut = count(None);
    println!("{faults} of {attempts} attempts had a fault; {answered} calls answered, {cut} were cut, {failed} failed");
    for (call, _) in outcomes.iter().filter(|(_, outcome)| outcome.is_none()) {
        assert!(dealt[call].contains(&Some(Fault::CutAfterContent)), "call {call} broke off unprovoked");
    }
    assert!((0.28..0.32).contains(&(faults as f64 / attempts as f64)) && cut > 100);
    assert!(answered as f64 >= 0.999 * (answered + failed) as f64);
}
