//! The cost of a whole answer, in its header.

use http::Request;
use serde_json::{Value, json};
use tolmach_mock::{MockVendor, Reply, openai};

use crate::{CHAT, Gateway, MESSAGES, RESPONSES, merged, question};

const COST: &str = "x-tolmach-cost-usd";

/// Every job takes 1,000 tokens, and all but embeddings and reranking give 100.
fn vendor() -> MockVendor {
    MockVendor::start(|request| {
        let chat_usage = json!({"prompt_tokens": 1000, "completion_tokens": 100});
        let usage = json!({"type": "tokens", "input_tokens": 1000, "output_tokens": 100});
        let answer = match request.target.rsplit('/').next().unwrap() {
            "embeddings" => json!({"data": [{"embedding": [0.5]}], "usage": {"prompt_tokens": 1000}}),
            "rerank" => json!({"results": [{"index": 0, "relevance_score": 0.5}], "usage": {"total_tokens": 1000}}),
            "generations" => json!({"data": [{"b64_json": "iVBORw0KGgo="}], "usage": usage}),
            "transcriptions" => json!({"text": "Hi", "usage": usage}),
            _ if request.json()["stream"] == true => {
                let counted = Reply::sse().data(openai::text("Hi")).data(json!({"choices": [], "usage": chat_usage}));
                return openai::finish(counted, "stop");
            }
            _ => json!({"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}], "usage": chat_usage}),
        };
        Reply::json(200, answer)
    })
}

fn prices() -> Value {
    json!({"models": {"m": {"prices": {"input": 0.1, "output": 2}}, "e": {"prices": {"input": 0.1, "output": 0}}}})
}

#[tokio::test]
async fn every_whole_answer_has_it_whether_relayed_or_translated() {
    let vendor = vendor();
    let gateway = Gateway::over(&[("openai", &vendor)], prices()).await;
    let whole = |path| merged(question(path), json!({"model": "p0/m", "stream": false}));
    for (path, request, cost) in [
        (CHAT, whole(CHAT), "0.0003"),
        (MESSAGES, whole(MESSAGES), "0.0003"),
        (RESPONSES, whole(RESPONSES), "0.0003"),
        ("/v1beta/models/p0/m:generateContent", question(""), "0.0003"),
        ("/v1/embeddings", json!({"model": "p0/e", "input": "Hi"}), "0.0001"),
        ("/v1beta/models/p0/e:embedContent", json!({"content": {"parts": [{"text": "Hi"}]}}), "0.0001"),
        ("/v1/images/generations", json!({"model": "p0/m", "prompt": "A dot"}), "0.0003"),
    ] {
        let response = gateway.post(path, request).await;
        assert!(response.headers().get(COST).is_some_and(|header| header == cost), "{path}: {response:?}");
    }

    let field =
        |name: &str, value: &str| format!("--b\r\nContent-Disposition: form-data; name={name}\r\n\r\n{value}\r\n");
    let form = field("\"model\"", "p0/m") + &field("\"file\"; filename=\"a.wav\"", "RIFF") + "--b--\r\n";
    let request = Request::post("/v1/audio/transcriptions").header("content-type", "multipart/form-data; boundary=b");
    assert_eq!(gateway.send(request, form).await.headers()[COST], "0.0003");

    let reranker = Gateway::over(&[("vllm", &vendor)], prices()).await;
    let ranked = reranker.post("/v1/rerank", json!({"model": "p0/e", "query": "Hi", "documents": ["Hello"]})).await;
    assert_eq!(ranked.headers()[COST], "0.0001");

    let unpriced = gateway.post(CHAT, merged(whole(CHAT), json!({"model": "p0/unpriced"}))).await;
    assert!(unpriced.status() == 200 && !unpriced.headers().contains_key(COST));
}
