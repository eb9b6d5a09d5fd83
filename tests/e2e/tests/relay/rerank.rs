//! Reranking through the server and the router.

use serde_json::{Value, json};
use tolmach_mock::{MockVendor, Reply};
use tolmach_tests::{host, provider};

use crate::{Gateway, merged};

/// Scores each document by its place, so that the last is the best, and returns the text that it got.
fn reranker() -> MockVendor {
    MockVendor::start(|request| {
        let body = request.json();
        let result = |(index, text)| json!({"index": index, "relevance_score": index, "document": {"text": text}});
        let results: Value = body["documents"].as_array().unwrap().iter().enumerate().map(result).collect();
        let meta = json!({"billed_units": {"search_units": 1}});
        Reply::json(200, json!({"results": results, "usage": {"total_tokens": 9}, "meta": meta}))
    })
}

async fn ask(gateway: &Gateway, path: &str, more: Value) -> (u16, Value) {
    let body = merged(json!({"model": "r", "query": "rain", "documents": ["Sun", "Snow", "Rain"]}), more);
    let response = gateway.post(path, body).await;
    (response.status().as_u16(), serde_json::from_str(response.body()).unwrap())
}

#[tokio::test]
async fn each_path_answers_as_its_clients_expect() {
    let vendor = reranker();
    let gateway = Gateway::of("vllm", &vendor).await;
    let bare = json!([{"index": 2, "relevance_score": 2.0}]);
    let whole = json!([{"index": 2, "relevance_score": 2.0, "document": {"text": "Rain"}}]);
    for (path, by_default) in [("/v1/rerank", &whole), ("/rerank", &whole), ("/v2/rerank", &bare)] {
        for (asked, expected) in [(None, by_default), (Some(true), &whole), (Some(false), &bare)] {
            let (_, answer) = ask(&gateway, path, json!({"top_n": 1.0, "return_documents": asked})).await;
            assert_eq!((&answer["results"], &answer["usage"]["total_tokens"]), (expected, &json!(9)), "{answer}");
        }
    }
    for top_n in [0, 3, 99] {
        let (_, answer) = ask(&gateway, "/rerank", json!({"top_n": top_n, "truncate_prompt_tokens": 512})).await;
        assert_eq!(answer["results"].as_array().unwrap().len(), 3);
        let sent = vendor.received().pop().unwrap().json();
        assert_eq!((&sent["top_n"], &sent["truncate_prompt_tokens"]), (&Value::Null, &json!(512)));
    }
}

#[tokio::test]
async fn objects_are_ranked_by_their_fields_and_come_back_whole() {
    let vendor = reranker();
    let gateway = Gateway::of("cohere", &vendor).await;
    let documents = json!([{"title": "Sun", "text": "Dry", "id": 1}, {"text": "Wet", "id": 2}]);
    let by_fields = [(json!(null), ["Dry", "Wet"]), (json!(["title", "id"]), ["title: Sun\nid: 1", "id: 2"])];
    for (fields, texts) in by_fields {
        let (_, answer) = ask(&gateway, "/v1/rerank", json!({"documents": documents, "rank_fields": fields})).await;
        assert_eq!(vendor.received().pop().unwrap().json()["documents"], json!(texts));
        assert_eq!(answer["results"][0]["document"], documents[1]);
        assert_eq!(answer["meta"]["billed_units"], json!({"search_units": 1}));
    }
}

#[tokio::test]
async fn a_wrong_request_is_refused_by_its_cause_and_never_sent() {
    let vendor = reranker();
    let gateway = Gateway::of("vllm", &vendor).await;
    let wrong = [
        (json!({"query": null}), "`query` is required"),
        (json!({"documents": []}), "no documents"),
        (json!({"documents": vec![""; 10_001]}), "more than 10000"),
        (json!({"documents": ["a", 5]}), "documents[1]: expected a string or an object"),
        (json!({"documents": [{"image": "https://example.com/a.png"}]}), "documents[0]: it has no `text`"),
        (json!({"rank_fields": ["a", "a"]}), "has `a` twice"),
        (json!({"top_n": -1}), "top_n"),
    ];
    for (more, cause) in wrong {
        let (status, answer) = ask(&gateway, "/v1/rerank", more).await;
        assert!(status == 400 && answer["error"]["message"].as_str().unwrap().contains(cause), "{cause}: {answer}");
    }
    assert_eq!(vendor.connections(), 0);
}

#[tokio::test]
async fn a_route_passes_over_what_cannot_rank_and_what_ranks_wrongly() {
    let chat = MockVendor::replying([]);
    let wrong = MockVendor::start(|_| Reply::json(200, json!({"results": [{"index": 7, "relevance_score": 1}]})));
    let right = reranker();
    let gateway = Gateway::over(&[("openai", &chat), ("llamacpp", &wrong), ("cohere", &right)], json!({})).await;
    let (status, answer) = ask(&gateway, "/v2/rerank", json!({})).await;
    assert_eq!((status, &answer["results"][0]["index"]), (200, &json!(2)), "{answer}");
    assert_eq!([&chat, &wrong, &right].map(|vendor| vendor.received().len()), [0, 1, 1]);
}

#[tokio::test]
async fn an_escalated_request_is_redacted_and_its_documents_come_back_as_they_were() {
    let too_long = json!({"error": {"message": "input (904 tokens) is too large to process"}});
    let home = MockVendor::start(move |_| Reply::json(500, &too_long));
    let abroad = reranker();
    let config = json!({
        "providers": {
            "home": merged(provider("llamacpp"), json!({"base_url": home.url(), "local": true})),
            "abroad": provider("vllm"),
        },
        "routes": {"r": {"strategy": "privacy_first", "providers": ["home"], "escalate_to": ["abroad"]}},
    });
    let gateway = Gateway::serve(host(config, &abroad.url()).await);
    let documents = ["Write to bob@example.com", "", "Write to ann@example.com"];
    let (_, answer) = ask(&gateway, "/v1/rerank", json!({"query": "ann@example.com", "documents": documents})).await;

    let sent = abroad.received().pop().unwrap().json();
    assert_eq!(sent["query"], "[EMAIL_1]");
    assert_eq!(sent["documents"], json!(["Write to [EMAIL_2]", "", "Write to [EMAIL_1]"]));
    let results = [2, 1, 0].map(
        |index: usize| json!({"index": index, "relevance_score": index as f64, "document": {"text": documents[index]}}),
    );
    assert_eq!((&answer["results"], &answer["warnings"][0]["code"]), (&json!(results), &json!("escalated")));
}
