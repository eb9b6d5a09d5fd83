use crate::*;

const HEAD: &str = "POST /v1/chat/completions HTTP/1.1\r\nhost: localhost\r\n";

#[tokio::test]
async fn a_large_body_is_refused_whether_or_not_it_is_declared() {
    let running = serve(saying("Hi"), json!({"max_body_mib": 1}));
    let declared = running.raw(&format!("{HEAD}content-length: 1048577\r\n\r\n")).await;
    let chunked =
        running.raw(&format!("{HEAD}transfer-encoding: chunked\r\n\r\n100001\r\n{}", " ".repeat(0x100001))).await;
    for socket in [declared, chunked] {
        let response = until_closed(socket).await;
        assert!(response.starts_with("HTTP/1.1 413") && response.contains("over 1 MiB"), "{response}");
    }
    let padding = " ".repeat((1 << 20) - hi(false).len());
    assert_eq!(running.post(CHAT, hi(false) + &padding).await.status(), 200);
}

#[tokio::test]
async fn a_head_that_is_slow_or_large_ends_the_connection() {
    let impatient = serve(saying("Hi"), json!({"header_timeout": 0.05}));
    for sent in ["", HEAD] {
        assert_eq!(until_closed(impatient.raw(sent).await).await, "");
    }
    let running = serve(saying("Hi"), json!({}));
    let large = running.raw(&format!("{HEAD}x: {}\r\n\r\n", "a".repeat(33 << 10))).await;
    assert!(until_closed(large).await.starts_with("HTTP/1.1 431"));
}

#[tokio::test]
async fn a_slow_or_compressed_body_is_refused() {
    let running = serve(saying("Hi"), json!({"body_timeout": 0.05}));
    let slow = running.raw(&format!("{HEAD}content-length: 9\r\n\r\n{{")).await;
    assert!(until_closed(slow).await.starts_with("HTTP/1.1 408"));
    assert_eq!(running.ask(Request::post(CHAT).header("content-encoding", "gzip"), "").await.status(), 415);
}

#[tokio::test]
async fn overload_gets_a_503_while_probes_and_open_streams_go_on() {
    for limit in ["requests", "connections"] {
        let (backend, mut calls) = fed();
        let running = serve(backend, json!({format!("max_{limit}"): 1}));
        let (feed, body) = running.open(&mut calls).await;

        let refused = running.post(CHAT, hi(false)).await;
        assert_eq!((refused.status().as_u16(), &refused.headers()["retry-after"]), (503, &1.into()));
        assert!(refused.body().contains(limit));
        assert_eq!(running.get("/healthz").await.status(), 200);

        finish(&feed);
        assert!(rest(body).await.contains("[DONE]"));
        soon(async { while running.post(CHAT, "{}").await.status() != 400 {} }).await;
    }
}

#[tokio::test]
async fn a_client_that_is_refused_in_mid_upload_can_finish_it_and_read_why() {
    let running = serve(saying("Hi"), json!({"keys": [{"name": "ci", "key": "k"}]}));
    let socket = running.raw(&format!("{HEAD}content-length: {}\r\n\r\n{}", 16 << 20, " ".repeat(16 << 20))).await;
    assert!(until_closed(socket).await.starts_with("HTTP/1.1 401"));
}
