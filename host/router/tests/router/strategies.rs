//! The order that each strategy gives.

use tolmach_core::{ErrorCode, Job, Media, Message, Prices, Provider, Request, capability};
use tolmach_router::{Candidate, Choice, RouteConfig, Router, Tier};

use crate::fake::*;

fn down(name: &str) -> Fake {
    Fake::new(name).always(fails(ErrorCode::Timeout)).set(|s| s.max_retries = 0)
}

fn priced(fake: Fake, input: f64, output: f64) -> Fake {
    fake.facts(|facts| facts.prices = Some(Prices { input, output, ..Prices::default() }))
}

async fn order(router: &Router, request: Request) -> String {
    trail(&router.generate(request).answer().await).replace(":timeout", "")
}

async fn ask_often(router: &Router) {
    fastrand::seed(7);
    for _ in 0..1000 {
        ask(router).await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn fallback_goes_as_listed_or_else_by_priority() {
    let a = down("a");
    let b = down("b").set(|s| s.priority = Some(2));
    let c = down("c").set(|s| s.priority = Some(1));
    let router = builder(&[&a, &b, &c], &[("listed", RouteConfig::new("fallback", ["b", "a", "c"]))]).build().unwrap();
    assert_eq!(order(&router, Request::default()).await, "c b a");
    assert_eq!(order(&router, Request::default().model("listed")).await, "b a c");
}

#[tokio::test(start_paused = true)]
async fn weighted_shares_by_weight_and_keeps_weight_zero_in_reserve() {
    let [spare, a, b] = [("spare", 0.0), ("a", 3.0), ("b", 1.0)].map(|(name, w)| Fake::new(name).set(|s| s.weight = w));
    let router = by("weighted", &[&spare, &a, &b]);
    ask_often(&router).await;
    assert!((700..800).contains(&a.calls()) && a.calls() + b.calls() == 1000, "{}", a.calls());
    [a, b].iter().for_each(|fake| drop(fake.always(fails(ErrorCode::Quota))));
    assert_eq!(who(ask(&router).await), "spare");
}

#[tokio::test(start_paused = true)]
async fn cost_balanced_prices_the_request_and_shares_among_equals() {
    let reader = priced(down("reader"), 1.0, 20.0);
    let writer = priced(down("writer"), 5.0, 5.0);
    let router = by("cost_balanced", &[&down("unpriced"), &reader, &writer]);
    assert_eq!(order(&router, Request::prompt("Write a poem")).await, "writer reader unpriced");
    assert_eq!(order(&router, Request::prompt("long".repeat(50_000))).await, "reader writer unpriced");

    let a = priced(Fake::new("a"), 1.0, 1.0);
    let b = priced(Fake::new("b"), 1.0, 1.0);
    ask_often(&by("cost_balanced", &[&a, &b])).await;
    assert!((440..560).contains(&a.calls()), "{}", a.calls());
}

#[tokio::test(start_paused = true)]
async fn high_accuracy_goes_by_rank() {
    let fakes = [&down("none"), &down("second").set(|s| s.rank = Some(2)), &down("best").set(|s| s.rank = Some(1))];
    assert_eq!(order(&by("high_accuracy", &fakes), Request::default()).await, "best second none");
}

#[tokio::test(start_paused = true)]
async fn high_throughput_follows_the_lowest_latency_as_it_changes() {
    let a = Fake::new("a").always(answers_after(2.0));
    let b = Fake::new("b").always(answers_after(1.0));
    let router = by("high_throughput", &[&a, &b, &down("broken")]);
    ask_often(&router).await;
    assert!(b.calls() > 940, "{}", b.calls());
    a.always(answers_after(0.1));
    ask_often(&router).await;
    assert!(a.calls() > 700, "{}", a.calls());
}

#[tokio::test(start_paused = true)]
async fn capability_tier_takes_the_cheapest_that_can_serve() {
    let able = |name, price, rank, can: &[&str]| {
        let can = Some(can.iter().map(ToString::to_string).collect());
        priced(down(name), price, price).set(|s| s.rank = Some(rank)).facts(|facts| facts.capabilities = can)
    };
    let fakes = [
        &able("large", 9.0, 1, &[capability::IMAGE_INPUT, capability::REASONING]),
        &able("medium", 3.0, 2, &[capability::IMAGE_INPUT]),
        &able("small", 1.0, 3, &[]),
    ];
    let classify = |job: &Job| match job {
        Job::Text(request) if request.texts() == ["hard"] => Tier { rank: Some(2), ..Tier::default() },
        Job::Text(request) if request.texts() == ["prove"] => {
            Tier { rank: None, capabilities: vec!["reasoning".into()] }
        }
        Job::Text(request) if request.texts() == ["hopeless"] => Tier { rank: Some(0), ..Tier::default() },
        _ => Tier::default(),
    };
    let route = RouteConfig { strategy: "capability_tier".into(), ..RouteConfig::default() };
    let router = builder(&fakes, &[("default", route)]).classifier(classify).build().unwrap();

    assert_eq!(order(&router, Request::prompt("easy")).await, "small medium large");
    assert_eq!(
        order(&router, Request::new([Message::user(Media::bytes("image/png", "x"))])).await,
        "small:unsupported medium large"
    );
    assert_eq!(order(&router, Request::prompt("hard")).await, "medium large");
    assert_eq!(order(&router, Request::prompt("prove")).await, "large");
    assert_eq!(router.generate(Request::prompt("hopeless")).answer().await.unwrap_err().code, ErrorCode::Unsupported);
}

#[tokio::test(start_paused = true)]
async fn an_embedder_can_add_a_strategy() {
    let backwards = |_: &Choice<'_>, candidates: &mut Vec<Candidate>| {
        candidates.retain(|candidate| candidate.provider() != "b");
        candidates.reverse();
    };
    let routes = [("default", RouteConfig::new("backwards", ["a", "b", "c"]))];
    let router = builder(&[&down("a"), &down("b"), &down("c")], &routes).strategy("backwards", backwards);
    assert_eq!(order(&router.build().unwrap(), Request::default()).await, "c a");
}
