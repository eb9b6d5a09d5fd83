use serde_json::json;
use tolmach::{CallOptions, ErrorCode, Provider, Request, TokenCount};
use tolmach_mock::{MockVendor, Reply};
use tolmach_tests::{host_of, host_with};

#[tokio::test]
async fn a_provider_with_no_count_gets_a_local_estimate() {
    let vendor = MockVendor::start(|_| Reply::status(500));
    let host = host_of("openai", &vendor.url()).await;
    let count = host.count_tokens(Request::prompt("Hello, world!").model("p/gpt-4o"), CallOptions::default()).await;
    assert_eq!(count.unwrap(), TokenCount { tokens: 11, estimated: true });

    let _registration = host.tokenizers().register("acme-1", |text: &str| text.len() as u64);
    let count = host.count_tokens(Request::prompt("Hello").model("p/acme-1"), CallOptions::default()).await;
    assert_eq!(count.unwrap().tokens, 5 + 7);
    assert!(vendor.received().is_empty());
}

#[tokio::test]
async fn a_tokenizer_file_is_read_when_it_is_used_and_neither_pads_nor_cuts() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tokenizer.json");
    std::fs::write(&path, "not yet").unwrap();
    let host = host_with("openai", "http://127.0.0.1:1", json!({"tokenizer": path})).await;
    let count = async || host.count_tokens(Request::prompt("a b c a b").model("p"), CallOptions::default()).await;
    assert_eq!(count().await.unwrap_err().code, ErrorCode::InvalidConfig);

    let tokenizer = json!({
        "version": "1.0",
        "truncation": {"max_length": 2, "strategy": "LongestFirst", "stride": 0, "direction": "Right"},
        "padding": {"strategy": {"Fixed": 64}, "direction": "Right", "pad_to_multiple_of": null, "pad_id": 0, "pad_type_id": 0, "pad_token": "?"},
        "added_tokens": [], "normalizer": null, "post_processor": null, "decoder": null,
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": {"?": 0, "a": 1, "b": 2}, "unk_token": "?"},
    });
    std::fs::write(&path, tokenizer.to_string()).unwrap();
    assert_eq!(count().await.unwrap().tokens, 5 + 7);
}
