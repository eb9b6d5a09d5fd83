//! Anthropic's wire.

use serde_json::json;
use tolmach::{Message, Provider, Request, Role};
use tolmach_mock::{CANARY_KEY, MockVendor, Reply, Turn};
use tolmach_tests::{host_of, host_with};

use crate::conversation::{second_request, signed_turn};

#[tokio::test]
async fn a_tool_conversation_sends_back_ids_and_signatures() {
    let (_, sent) = second_request("anthropic", signed_turn().on("anthropic")).await;
    let call = |id, city| json!({"type": "tool_use", "id": id, "name": "weather", "input": {"city": city}});
    let result = |id| json!({"type": "tool_result", "tool_use_id": id, "content": "Rain"});
    let expected = json!([
        {"role": "user", "content": "Weather?"},
        {"role": "assistant", "content": [
            {"type": "thinking", "thinking": "Two cities.\n", "signature": "c2+/bg=="},
            {"type": "text", "text": "Looking."},
            call("id_1", "Oslo"),
            call("id-2", "Turku"),
        ]},
        {"role": "user", "content": [result("id_1"), result("id-2")]},
    ]);
    assert_eq!(sent.json()["messages"], expected);
    assert_eq!(sent.header("x-api-key"), Some(CANARY_KEY));
}

#[tokio::test]
async fn hidden_reasoning_vendor_tools_and_citations_go_back_as_they_came() {
    let source = json!({
        "type": "web_search_result_location", "url": "https://example.com/", "title": "Sky", "cited_text": "Wet",
        "encrypted_index": "aWR4",
    });
    let blocks = json!([
        {"type": "thinking", "thinking": "", "signature": "b21pdA=="},
        {"type": "redacted_thinking", "data": "aGlk"},
        {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "sky"}},
        {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": [{"encrypted_content": "ZW5j"}]},
        {"type": "text", "text": "It is wet.", "citations": [source]},
        {"type": "tool_use", "id": "toolu_1", "name": "weather", "input": {}},
    ]);
    let mut streamed = Reply::sse().event("message_start", json!({"message": {}}));
    for (index, mut block) in blocks.as_array().unwrap().iter().cloned().enumerate() {
        let input = block.get_mut("input").map(|input| std::mem::replace(input, json!({})).to_string());
        let delta = match (input, block.get_mut("citations").map(|list| list.take())) {
            (Some(input), _) => json!({"type": "input_json_delta", "partial_json": input}),
            (_, Some(list)) => json!({"type": "citations_delta", "citation": list[0]}),
            _ => json!({"type": "unheard_of_delta"}),
        };
        streamed = streamed
            .event("content_block_start", json!({"index": index, "content_block": block}))
            .event("content_block_delta", json!({"index": index, "delta": delta}))
            .event("content_block_stop", json!({"index": index}));
    }
    let streamed =
        streamed.event("message_delta", json!({"delta": {"stop_reason": "tool_use"}})).event("message_stop", "{}");
    for first in [streamed, Reply::json(200, json!({"content": blocks, "stop_reason": "tool_use"}))] {
        let (turn, sent) = second_request("anthropic", first).await;
        assert_eq!(turn.tool_calls().count(), 1);
        assert_eq!(turn.parts[4].citations[0].url.as_deref(), Some("https://example.com/"));
        assert_eq!(sent.json()["messages"][1]["content"], blocks);
    }
}

#[tokio::test]
async fn another_models_reasoning_is_left_out_and_so_is_the_budget_that_would_need_it() {
    let vendor = MockVendor::replying([signed_turn().on("anthropic"), Turn::text("Rain.").on("anthropic")]);
    let host = host_of("anthropic", &vendor.url()).await;
    let turn = host.generate(Request::prompt("Weather?")).answer().await.unwrap().message;
    let results = Message::new(Role::User, turn.tool_calls().map(|call| call.result("Rain")).collect::<Vec<_>>());
    let request = Request { reasoning_budget: Some(2000), ..Request::new([Message::user("Weather?"), turn, results]) };
    let answer = host.generate(request.model("p/claude-haiku-4-5")).answer().await.unwrap();
    assert!(!String::from_utf8_lossy(&vendor.received()[1].body).contains("thinking"));
    assert!(answer.warnings.iter().any(|warning| warning.message.contains("reasoning is off")));
}

#[tokio::test]
async fn the_base_url_may_end_in_v1_and_headers_come_from_options_and_the_request() {
    let vendor = MockVendor::start(|_| Turn::text("Hi.").on("anthropic"));
    for (ending, target) in [("", "/v1/messages"), ("/v1/", "/v1/messages"), ("/proxy", "/proxy/v1/messages")] {
        let host = host_with("anthropic", &(vendor.url() + ending), json!({"options": {"beta": ["one"]}})).await;
        let extra = [("anthropic/beta", "two, one"), ("anthropic/version", "2026-10-21")];
        let extra = extra.map(|(key, value)| (key.into(), json!(value).into())).into();
        host.generate(Request { extra, ..Request::prompt("Hi") }).answer().await.unwrap();
        let sent = vendor.received().pop().unwrap();
        assert_eq!(sent.target, target);
        assert_eq!(
            (sent.header("anthropic-beta"), sent.header("anthropic-version")),
            (Some("one,two"), Some("2026-10-21"))
        );
    }
}
