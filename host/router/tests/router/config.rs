//! Mistakes in the configuration.

use serde_json::{from_value, json};
use tolmach_router::{RouteConfig, Router, Routing};

use crate::fake::*;

#[test]
fn every_problem_is_listed() {
    let route = |value| from_value::<RouteConfig>(value).unwrap();
    let a = Fake::new("a").set(|s| {
        s.weight = f64::NAN;
        s.breaker.rest = -1.0;
        s.rate.concurrent = Some(0);
    });
    let routes = [
        ("one", route(json!({"strategy": "fastest", "providers": ["a", "a", "nope/m"], "escalate_to": ["a/m"]}))),
        ("two", route(json!({"strategy": "privacy_first", "last_resort": "a", "redact": ["("]}))),
        ("two", route(json!({"providers": [], "race_after": 1e300}))),
    ];
    let problems = Router::builder(routing(&[&a, &Fake::new("x/y")], &routes)).build().err().unwrap();
    let paths: Vec<_> = problems.0.iter().map(|problem| problem.path.as_str()).collect();
    let expected = "providers.a.weight providers.a.breaker.rest providers.a.rate.concurrent providers.x/y \
        routes.one.strategy routes.one.providers routes.one.providers routes.one.escalate_to \
        routes.two.providers routes.two.last_resort routes.two.redact routes.two routes.two.race_after routes.two.providers";
    assert_eq!(paths.join(" "), expected);
    assert!(problems.to_string().contains("routes.one.providers: no provider is named `nope`\n"), "{problems}");
}

#[test]
fn an_unknown_key_is_refused() {
    let error = from_value::<RouteConfig>(json!({"provider": ["a"]})).unwrap_err();
    assert!(error.to_string().starts_with("unknown field `provider`"), "{error}");
}

#[test]
fn a_routing_goes_through_json_both_ways() {
    let settings = json!({
        "enabled": false, "priority": -1, "weight": 0.25, "max_retries": 7, "backoff": 0.1, "max_wait": 5,
        "account": "team", "local": true, "rank": 2,
        "breaker": {"failure_rate": 0.9, "min_failures": 3, "window": 10, "rest": 1.5, "long_rest": 20},
        "rate": {"requests_per_minute": 60, "tokens_per_minute": 9000, "concurrent": 4, "queue": 8},
    });
    let route = json!({
        "strategy": "privacy_first", "providers": ["z"], "last_resort": "z/small", "race_after": 0.8,
        "escalate_to": ["a"], "escalate_media": true, "redact": ["x+"],
    });
    let written = json!({"providers": [["z", settings], ["a", {}]], "routes": [["private", route], ["any", {}]]});
    let routing: Routing = from_value(written).unwrap();
    assert_eq!(routing.providers[0].1.max_retries, 7);
    assert_eq!(from_value::<Routing>(json!(routing)).unwrap(), routing);
    assert_eq!(serde_json::from_str::<Routing>(&serde_json::to_string(&routing).unwrap()).unwrap(), routing);
}
