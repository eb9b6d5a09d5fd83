//! Web pages as clients.

use tolmach_server::Origin;

use crate::*;

const PAGE: &str = "https://app.example.com";

fn preflight(origin: &str) -> Builder {
    Request::options(CHAT)
        .header("origin", origin)
        .header("access-control-request-method", "POST")
        .header("access-control-request-headers", "authorization,content-type,x-stainless-os")
}

#[tokio::test]
async fn a_listed_page_asks_without_a_key_and_reads_answers_and_errors() {
    let running = serve(saying("Hi"), json!({"cors_origins": [PAGE], "keys": [{"name": "web", "key": "k"}]}));
    let allowed = running.ask(preflight(PAGE), "").await;
    assert_eq!(allowed.status(), 204);
    assert_eq!(allowed.headers()["access-control-allow-origin"], PAGE);
    assert_eq!(allowed.headers()["access-control-allow-headers"], "authorization,content-type,x-stainless-os");

    for (key, body, status) in
        [("k", hi(false), 200), ("k", hi(true), 200), ("k", "{".into(), 400), ("", hi(false), 401)]
    {
        let response = running.ask(Request::post(CHAT).header("origin", PAGE).header("x-api-key", key), body).await;
        assert_eq!(response.status(), status);
        let headers = response.headers();
        assert_eq!(headers["access-control-allow-origin"], PAGE);
        assert_eq!(headers["access-control-expose-headers"], "*");
        assert_eq!(headers["vary"], "origin");
        assert!(!headers.contains_key("access-control-allow-credentials"));
    }
}

#[tokio::test]
async fn a_server_with_no_keys_serves_only_the_listed_pages() {
    let running = serve(saying("Hi"), json!({"cors_origins": [PAGE]}));
    let from = |origin| Request::post(CHAT).header("origin", origin).header("sec-fetch-site", "cross-site");
    assert_eq!(running.ask(from(PAGE), hi(false)).await.status(), 200);
    assert_eq!(running.ask(from(PAGE).header("host", "rebound.example"), hi(false)).await.status(), 403);
    for origin in ["null", "http://app.example.com", "https://app.example.com:8443", "https://app.example.com.example"]
    {
        for request in [from(origin), preflight(origin)] {
            let response = running.ask(request, hi(false)).await;
            assert_eq!(response.status(), 403, "{origin}");
            assert!(response.headers().keys().all(|name| !name.as_str().starts_with("access-control")));
        }
    }
}

#[test]
fn an_origin_is_read_as_browsers_spell_it() {
    for (written, sent) in [
        (" HTTPS://App.Example.com:443/ ", PAGE),
        ("http://localhost:80", "http://localhost"),
        ("https://localhost:80", "https://localhost:80"),
        ("http://[::1]:5173/", "http://[::1]:5173"),
        ("chrome-extension://abcdef", "chrome-extension://abcdef"),
    ] {
        assert_eq!(json!(written.parse::<Origin>().unwrap()), sent);
    }
    let paths = ["https://a.example/app", "https://a.example?x", "https://a.example#x", "https://a.example:1/x"];
    let others = ["", "*", "null", "a.example", "https://", "https://*.example", "https://me@a", "https://a:65536"];
    for wrong in paths.into_iter().chain(others) {
        assert!(wrong.parse::<Origin>().is_err(), "{wrong}");
    }
}

#[test]
fn any_origin_that_is_taken_reads_back_the_same() {
    let mut random = fastrand::Rng::with_seed(23);
    let pieces = ["a", "B", ".", ":", "/", "80", "443", "@", "*", "[::1]", "?", "é", " "];
    for _ in 0..5000 {
        let rest: String = (0..random.usize(..5)).map(|_| random.choice(pieces).unwrap()).collect();
        if let Ok(origin) = format!("https://{rest}").parse::<Origin>() {
            assert_eq!(serde_json::from_value::<Origin>(json!(origin)).unwrap(), origin);
            assert!(!json!(origin).as_str().unwrap()["https://".len()..].contains(['/', '@', '*', '?', ' ']), "{rest}");
        }
    }
}
