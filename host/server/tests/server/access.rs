use tolmach_server::ServeError;

use crate::*;

fn keyed() -> Value {
    json!({"keys": [{"name": "ci", "key": "right-key", "admin": true}, {"name": "ann", "key": "other-key\n"}]})
}

#[tokio::test]
async fn a_key_is_taken_from_either_header() {
    let running = serve(saying("Hello"), keyed());
    for (headers, status) in [
        (&[("authorization", "Bearer right-key")][..], 200),
        (&[("authorization", "bearer other-key"), ("host", "llm.example.com")], 200),
        (&[("authorization", "Bearer stale"), ("x-api-key", "right-key")], 200),
        (&[("x-api-key", "right-ke")], 401),
        (&[("authorization", "Basic right-key")], 401),
        (&[("x-api-key", "")], 401),
        (&[], 401),
    ] {
        for path in [CHAT, MESSAGES] {
            let request =
                headers.iter().fold(Request::post(path), |request, (name, value)| request.header(*name, *value));
            let response = running.ask(request, hi(false)).await;
            assert_eq!(response.status(), status, "{headers:?}");
            assert!(status == 200 || parsed(&response)["error"]["type"] == "authentication_error");
            assert!(!response.body().contains("right-ke"));
        }
    }
}

#[tokio::test]
async fn only_the_probes_need_no_key() {
    let running = serve(saying("Hello"), keyed());
    for (path, status) in [("/healthz", 200), ("/readyz", 200), ("/metrics", 401), ("/v1/models", 401), ("/x", 401)] {
        assert_eq!(running.get(path).await.status(), status, "{path}");
    }
    assert_eq!(running.ask(Request::get("/metrics").header("x-api-key", "right-key"), "").await.status(), 200);
}

#[tokio::test]
async fn without_keys_a_web_page_is_refused() {
    let running = serve(saying("Hello"), json!({}));
    for (name, value, status) in [
        ("host", "localhost:8080", 200),
        ("host", "[::1]:8080", 200),
        ("host", "127.0.0.2", 200),
        ("sec-fetch-mode", "cors", 200),
        ("host", "rebound.example:8080", 403),
        ("host", "localhost.example", 403),
        ("host", "127.0.0.1.example", 403),
        ("host", "page.example@localhost", 403),
        ("origin", "https://page.example", 403),
        ("origin", "http://localhost:3000", 403),
        ("origin", "null", 403),
        ("sec-fetch-site", "cross-site", 403),
    ] {
        let response = running.ask(Request::post(CHAT).header(name, value), hi(false)).await;
        assert_eq!(response.status(), status, "{name}: {value}");
    }
}

#[tokio::test]
async fn an_address_that_others_can_reach_needs_keys() {
    let mut unkeyed = ServerConfig::default();
    unkeyed.checked_upstream = true;
    let server = Server::new(saying("Hello"), unkeyed.clone());
    for address in ["0.0.0.0:0", "[::]:0"] {
        assert!(matches!(server.listen(address.parse().unwrap()), Err(ServeError::KeysRequired(_))));
    }
    server.reload(saying("Hello"), config(keyed())).unwrap();
    let _listener = server.listen("0.0.0.0:0".parse().unwrap()).unwrap();
    assert!(matches!(server.reload(saying("Hello"), unkeyed), Err(ServeError::KeysRequired(_))));
}

#[test]
fn keys_are_never_empty_and_never_shown() {
    let empty = serde_json::from_value::<ServerConfig>(json!({"keys": [{"name": "ci", "key": " "}]}));
    assert!(empty.unwrap_err().to_string().contains("the key is empty"));
    assert!(serde_json::from_value::<ServerConfig>(json!({"checked_upstream": true})).is_err());
    assert!(!format!("{:?}", config(keyed())).contains("right-key"));
}
