use std::time::{Duration, SystemTime};

use bytes::Bytes;
use http::{HeaderMap, Request, StatusCode, request::Parts};
use serde_json::{Value, json};
use tolmach_core::{Error, ErrorCode, JobKind};
use tolmach_policy::{Allowance, BodyFilter, Denial, Fault, Gate, Grant};

const KEY: &str = "sk-proj-4Hq8vN2xZt7LmB5cWr9YdK3p";
const CHAT: &str = "https://a.example/chat";
const ALLOWANCE: Allowance = Allowance { requests: 2, request_bytes: 10, response_bytes: 1 << 20 };

fn gate_with(auth: Value) -> Gate {
    let allow = json!({"text": ["POST /chat", "POST https://cdn.example/**"]});
    let settings = serde_json::from_value(json!({"base_url": "https://a.example", "allow": allow, "auth": auth}));
    let mut gate = Gate::new(Grant::new(settings.unwrap()).unwrap().into());
    gate.set_key(KEY.parse().ok());
    gate.open(JobKind::Text, ALLOWANCE);
    gate
}

fn gate() -> Gate {
    gate_with(json!("bearer"))
}

fn post(url: &str) -> Parts {
    Request::post(url).body(()).unwrap().into_parts().0
}

fn headers(pairs: &[(&str, &str)]) -> HeaderMap {
    pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
}

fn respond(gate: &mut Gate, status: u16, pairs: &[(&str, &str)]) -> Result<BodyFilter, Fault> {
    gate.receive_head(StatusCode::from_u16(status).unwrap(), &mut headers(pairs), SystemTime::UNIX_EPOCH)
}

fn chunk(text: &str) -> Result<Option<Bytes>, Fault> {
    Ok(Some(text.to_owned().into()))
}

fn verdict(gate: &Gate) -> Option<ErrorCode> {
    gate.verdict().map(|error| error.code)
}

#[test]
fn the_key_is_added_at_release_and_only_on_its_routes() {
    let cases = [
        (json!("bearer"), CHAT, "/chat".to_owned(), Some(format!("Bearer {KEY}")), false),
        (json!("bearer"), "https://cdn.example/x", "/x".into(), None, false),
        (json!("none"), CHAT, "/chat".into(), None, false),
        (json!({"query": "code"}), CHAT, format!("/chat?code={KEY}"), None, false),
        (json!({"sigv4": {"service": "s"}}), CHAT, "/chat".into(), None, true),
        (json!({"sigv4": {"service": "s"}}), "https://cdn.example/x", "/x".into(), None, false),
    ];
    for (auth, url, target, authorization, signed) in cases {
        let mut gate = gate_with(auth);
        let cleared = gate.check(post(url)).unwrap();
        assert!(cleared.head().headers.is_empty() && !cleared.head().permit.target.contains(KEY));
        let outgoing = gate.release(cleared).unwrap();
        assert_eq!(outgoing.permit.target, target);
        assert_eq!(
            outgoing.headers.get("authorization").map(|value| value.to_str().unwrap()),
            authorization.as_deref()
        );
        assert_eq!(outgoing.headers["accept-encoding"], "identity");
        assert_eq!(outgoing.signing.is_some(), signed);
    }
}

#[test]
fn a_fatal_fault_is_the_verdict_and_stops_requests_already_cleared() {
    type Step = fn(&mut Gate) -> Option<Fault>;
    let cases: [(Step, _, _); 6] = [
        (|gate| gate.check(post("https://a.example/keys")).err(), ErrorCode::Denied, "POST /keys"),
        (|gate| gate.check_deferred(post("https://a.example/keys")).err(), ErrorCode::Denied, "POST /keys"),
        (|gate| gate.check(post(CHAT)).and_then(|_| gate.check(post(CHAT))).err(), ErrorCode::Denied, "2 requests"),
        (|gate| gate.count_sent(10).and_then(|()| gate.count_sent(1)).err(), ErrorCode::Denied, "request_mib"),
        (|gate| respond(gate, 200, &[("content-encoding", "gzip")]).err(), ErrorCode::BadResponse, "compressed"),
        (
            |gate| {
                let mut body = respond(gate, 200, &[]).unwrap();
                gate.receive_body(&mut body, chunk(&"x".repeat(1 << 20))).unwrap();
                gate.receive_body(&mut body, chunk("x")).err()
            },
            ErrorCode::BadResponse,
            "response_mib",
        ),
    ];
    for (step, code, words) in cases {
        let mut gate = gate();
        let earlier = gate.check(post(CHAT)).unwrap();
        assert_eq!(step(&mut gate).unwrap().code(), code, "{words}");
        gate.abort(Error::new(ErrorCode::Cancelled, "too late to be the reason"));
        assert_eq!(verdict(&gate), Some(code));
        assert!(gate.verdict().unwrap().message.contains(words), "{words}");
        assert_eq!(gate.release(earlier).err(), Some(Fault::Abandoned));
        assert_eq!(gate.check(post(CHAT)).err(), Some(Fault::Abandoned));
    }
}

#[test]
fn a_closed_gate_releases_only_what_was_deferred() {
    let mut gate = gate();
    let usual = gate.check(post(CHAT)).unwrap();
    let deferred = gate.check_deferred(post(CHAT)).unwrap();
    gate.close();
    assert_eq!(gate.release(usual).err(), Some(Fault::Abandoned));
    assert_eq!(gate.check_deferred(post(CHAT)).err(), Some(Fault::Abandoned));
    assert!(gate.release(deferred).unwrap().headers.contains_key("authorization"));
    assert_eq!((gate.requests(), verdict(&gate)), (1, None));
    assert_eq!(Gate::default().check(post(CHAT)).err(), Some(Fault::Abandoned));
}

#[test]
fn a_response_is_scrubbed_and_an_error_is_held_until_it_is_whole() {
    let (start, end) = KEY.split_at(12);
    let stars = "*".repeat(KEY.len());
    let broken = || Err(Fault::Broken("reset".into()));
    let cases = [
        (200, [chunk(&format!("a {start}")), chunk(&format!("{end} s")), Ok(None)], ["a ", &format!("{stars} "), "s"]),
        (401, [chunk("bad sk-pr.."), chunk(".dK3p s"), Ok(None)], ["", "", "bad ************ s"]),
        (500, [chunk("sorry, "), chunk(start), broken()], ["", "", "sorry, "]),
    ];
    for (status, arrivals, expected) in cases {
        let mut gate = gate();
        let mut body = respond(&mut gate, status, &[]).unwrap();
        assert_eq!(arrivals.map(|next| gate.receive_body(&mut body, next).unwrap()), expected);
        assert!(body.has_ended());
    }

    let mut gate = gate();
    let mut endless = respond(&mut gate, 500, &[]).unwrap();
    assert_eq!(gate.receive_body(&mut endless, chunk(&"x".repeat(1 << 18))).unwrap().len(), 1 << 18);
    assert!(endless.has_ended());

    let mut head = headers(&[("set-cookie", "a=1"), ("x-echo", KEY)]);
    gate.receive_head(StatusCode::OK, &mut head, SystemTime::UNIX_EPOCH).unwrap();
    assert_eq!(head, headers(&[("x-echo", &stars)]));
}

#[test]
fn the_latest_exchange_explains_an_adapters_error() {
    let explained = |gate: &Gate| {
        let mut error = Error::new(ErrorCode::BadResponse, "the adapter's words");
        gate.explain(&mut error);
        error
    };
    let mut gate = gate();
    respond(&mut gate, 429, &[("retry-after", "7"), ("x-request-id", "r1")]).unwrap();
    let error = explained(&gate);
    assert_eq!((error.http_status, error.request_id.as_deref()), (Some(429), Some("r1")));
    assert_eq!(error.retry_after, Some(Duration::from_secs(7)));

    let mut body = respond(&mut gate, 200, &[]).unwrap();
    gate.receive_body(&mut body, Err(Fault::Broken(format!("GET /?code={KEY}\n")))).unwrap_err();
    let error = explained(&gate);
    assert_eq!((error.code, verdict(&gate)), (ErrorCode::Unavailable, None));
    assert!(error.message.contains("broke") && !error.message.contains(KEY) && !error.message.contains('\n'));

    gate.check(post(CHAT)).unwrap();
    assert_eq!((explained(&gate).code, explained(&gate).http_status), (ErrorCode::BadResponse, None));
}

#[test]
fn without_a_lookup_only_names_that_need_no_check_pass() {
    let cases = [
        ("https://a.example", false, Ok(())),
        ("http://localhost", false, Ok(())),
        ("http://10.0.0.1", false, Ok(())),
        ("http://a.example", false, Err(Denial::KeyInTheClear)),
        ("https://a.example", true, Err(Denial::Unchecked("a.example".into()))),
    ];
    for (url, public_only, expected) in cases {
        let settings = json!({"base_url": url, "allow": {"text": ["POST /"]}, "public_only": public_only});
        let grant = Grant::new(serde_json::from_value(settings).unwrap()).unwrap();
        assert_eq!(grant.check(JobKind::Text, &mut post(url), true).unwrap().check_without_lookup(), expected);
    }
}
